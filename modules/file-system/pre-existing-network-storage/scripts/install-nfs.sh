#!/bin/bash
set -euo pipefail
command -v mount.nfs >/dev/null && exit

if command -v apt-get >/dev/null; then
  apt-get update
  apt-get install -y nfs-common
else
  dnf install -y nfs-utils
fi
