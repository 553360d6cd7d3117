# Mounts a Parallelstore instance now and at every boot. main.tf puts the settings above this line.
set -euo pipefail

mkdir -p /etc/daos "$local_mount"
cat >/etc/daos/daos_agent.yml <<END
access_points: [${server_ip//[][]/}]
transport_config:
  allow_insecure: true
$agent_config
END
systemctl enable daos_agent
systemctl restart daos_agent

flags=""
IFS=, read -ra options <<<"$mount_options"
for option in "${options[@]}"; do
  [[ $option == defaults || $option == _netdev ]] || flags+=" --$option"
done

unit="dfuse-$(systemd-escape --path "$local_mount")"
printf '%s\n' "$environment" >/etc/daos/dfuse.env
cat >"/etc/systemd/system/$unit.service" <<END
[Unit]
Requires=daos_agent.service
After=daos_agent.service

[Service]
EnvironmentFile=/etc/daos/dfuse.env
ExecStart=/usr/bin/dfuse --foreground --multi-user --pool default-pool --container default-container --mountpoint "$local_mount"$flags
Restart=on-failure
RestartSec=5

[Install]
WantedBy=multi-user.target
END
systemctl daemon-reload
systemctl enable --now "$unit.service"
