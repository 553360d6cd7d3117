#!/bin/bash
# Lustre's client is a kernel module. Google builds it for Ubuntu and Rocky Linux.
set -euo pipefail
command -v mount.lustre >/dev/null && exit

. /etc/os-release
case $ID in
ubuntu)
  key=/usr/share/keyrings/lustre-client.asc
  curl -fsSL -o "$key" https://us-apt.pkg.dev/doc/repo-signing-key.gpg
  echo "deb [signed-by=$key] https://us-apt.pkg.dev/projects/lustre-client-binaries lustre-client-ubuntu-$VERSION_CODENAME main" \
    >/etc/apt/sources.list.d/lustre-client.list
  apt-get update
  apt-get install -y "lustre-client-modules-$(uname -r)" lustre-client-utils
  ;;
rocky)
  repository="lustre-client-rocky-${VERSION_ID%%.*}"
  gcloud beta artifacts print-settings yum --project=lustre-client-binaries --location=us --repository="$repository" | bash
  dnf install -y --enablerepo="$repository" kmod-lustre-client lustre-client
  ;;
*)
  echo "There is no Lustre client for $PRETTY_NAME. Use Ubuntu, Rocky Linux or an image that has one." >&2
  exit 1
  ;;
esac
