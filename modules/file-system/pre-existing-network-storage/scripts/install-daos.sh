#!/bin/bash
set -euo pipefail
command -v dfuse >/dev/null && exit

if command -v apt-get >/dev/null; then
  key=/usr/share/keyrings/parallelstore.asc
  curl -fsSL -o "$key" https://us-central1-apt.pkg.dev/doc/repo-signing-key.gpg
  echo "deb [signed-by=$key] https://us-central1-apt.pkg.dev/projects/parallelstore-packages v2-6-deb main" \
    >/etc/apt/sources.list.d/parallelstore.list
  apt-get update
  apt-get install -y daos-client
else
  . /etc/os-release
  gcloud beta artifacts print-settings yum --project=parallelstore-packages --location=us-central1 \
    --repository="v2-6-el${VERSION_ID%%.*}" | bash
  dnf install -y epel-release
  dnf install -y daos-client
fi
