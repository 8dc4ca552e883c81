#!/bin/sh
# Turns unpacked packages into a configured Debian system with the tools that agents expect.
set -eu
mirror=$1
suite=$2

printf '%s\n' force-unsafe-io 'path-exclude=/usr/share/doc/*' 'path-exclude=/usr/share/man/*' \
    'path-exclude=/usr/share/locale/*' >/etc/dpkg/dpkg.cfg.d/canarygrid
ln -sf mawk /usr/bin/awk
dpkg --force-depends --install /packages/base-passwd.deb
dpkg --force-depends --install /packages/*.deb

echo "deb $mirror $suite main" >/etc/apt/sources.list
printf '%s\n' 'Acquire::Retries "3";' 'Acquire::Languages "none";' >/etc/apt/apt.conf.d/canarygrid
apt-get --error-on=any update
apt-get --yes --no-install-recommends install ca-certificates git procps python3 python3-pip python3-venv ripgrep

useradd --uid 1000 --shell /bin/bash agent
useradd --uid 1001 --shell /bin/bash grader
rm -rf /packages /tmp/* /var/cache/apt/*.bin /var/cache/apt/archives/*.deb /var/lib/apt/lists/*
