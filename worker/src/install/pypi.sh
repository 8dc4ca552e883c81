#!/bin/sh
# Installs packages into a bundle, and prints exactly what was installed.
set -eu
bundle=$1
shift
pip() {
    python3 -m pip --python "$bundle/bin/python" --disable-pip-version-check --no-cache-dir --no-input "$@"
}
PATH=$bundle/runtime/bin:$PATH python3.11 -m venv --without-pip "$bundle"
pip install "$@" >&2
ln -s "$bundle"/lib/python3*/site-packages "$bundle/packages"
pip freeze --all
