#!/bin/sh
# Installs a package, or else the lock file that is in the bundle, and prints the lock file.
set -eu
cd "$1"
if [ -d runtime/conda-meta ]; then
    PATH=$PWD/runtime/bin:$PATH
fi
if [ -f package-lock.json ]; then
    node --print 'JSON.stringify(require("./package-lock.json").packages[""])' >package.json
    npm ci --no-audit --no-fund >&2
else
    echo '{"name": "bundle"}' >package.json
    npm install --no-audit --no-fund --save-exact -- "$2" >&2
fi

# Each program starts through the bundle's own Node, which stays off the agent's PATH.
mkdir bin
for link in node_modules/.bin/*; do
    target=$(readlink -f "$link")
    if head -c 80 "$target" | grep -q '^#!.*node'; then
        printf '#!/bin/sh\nexec "%s" "%s" "$@"\n' "$PWD/runtime/bin/node" "$target" >"bin/${link##*/}"
        chmod +x "bin/${link##*/}"
    else
        ln -s "$target" "bin/${link##*/}"
    fi
done
cat package-lock.json
