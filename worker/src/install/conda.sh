#!/bin/sh
# Installs packages from conda-forge into a bundle's runtime, and prints exactly what was installed.
# The second argument is the Python program that does so, with the conda project's own library.
set -eu
bundle=$1
program=$2
shift 2

python3 -m pip install --quiet --disable-pip-version-check --no-cache-dir --no-input \
    --target /tmp/rattler py-rattler==0.30.0 >&2
PYTHONPATH=/tmp/rattler python3 -c "$program" "$bundle/runtime" "$@"
