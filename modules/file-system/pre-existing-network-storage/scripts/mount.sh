# Mounts a file system now and at every boot. main.tf puts the settings above this line.
set -euo pipefail

device="${server_ip:+$server_ip:}$remote_mount"
if [[ $fs_type == gcsfuse ]]; then
  device="${remote_mount#gs://}"
fi
if [[ $fs_type == lustre && -n $lustre_port ]]; then
  echo "options lnet accept_port=$lustre_port" >/etc/modprobe.d/lnet.conf
fi

mkdir -p "$local_mount"
entry="${device// /\\040} ${local_mount// /\\040} $fs_type ${mount_options:-defaults} 0 0"
grep -qxF -- "$entry" /etc/fstab || printf '%s\n' "$entry" >>/etc/fstab
mountpoint -q "$local_mount" || mount --target "$local_mount"
