#!/bin/bash
set -euo pipefail
command -v gcsfuse >/dev/null && exit

packages=https://packages.cloud.google.com
if command -v apt-get >/dev/null; then
  . /etc/os-release
  key=/usr/share/keyrings/gcsfuse.asc
  curl -fsSL -o "$key" "$packages/apt/doc/apt-key.gpg"
  echo "deb [signed-by=$key] $packages/apt gcsfuse-$VERSION_CODENAME main" >/etc/apt/sources.list.d/gcsfuse.list
  apt-get update
  apt-get install -y gcsfuse
else
  cat >/etc/yum.repos.d/gcsfuse.repo <<END
[gcsfuse]
name=Cloud Storage FUSE
baseurl=$packages/yum/repos/gcsfuse-el7-$(uname -m)
gpgcheck=1
gpgkey=$packages/yum/doc/yum-key.gpg $packages/yum/doc/rpm-package-key.gpg
END
  dnf install -y gcsfuse
fi
