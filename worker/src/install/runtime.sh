#!/bin/sh
# Copies Python or Node into a bundle, with every library that it loads and the loader itself.
# The bundle then runs in any image, whatever that image has.
set -eu
runtime=$1/runtime
mkdir -p "$runtime/bin" "$runtime/lib"

fetch() {
    apt-get --quiet --error-on=any update
    apt-get --quiet --yes --no-install-recommends install patchelf "$@"
}

# The first argument is the program, and the rest are what it may load later.
embed() {
    program=$runtime/bin/${1##*/}
    cp "$1" "$program"
    ldd "$@" | grep -o '/[^ ]* (0x' | cut -d' ' -f1 | sort -u | xargs cp --dereference -t "$runtime/lib"
    # Loaded up front, these cannot come from the image and be of another glibc.
    for library in libdl.so.2 libpthread.so.0 librt.so.1 libutil.so.1 libgcc_s.so.1 libstdc++.so.6; do
        cp --dereference /usr/lib/*-linux-gnu/$library "$runtime/lib"
        patchelf --add-needed $library "$program"
    done
    # A path in the program, unlike a variable, does not pass on to the agent's own commands.
    patchelf --force-rpath --set-rpath "$runtime/lib" "$program"
    patchelf --set-interpreter "$runtime"/lib/ld-linux* "$program"
}

case $2 in
python)
    fetch
    cp -R --dereference --preserve=timestamps /usr/lib/python3.11 "$runtime/lib"
    embed /usr/bin/python3.11 /usr/lib/python3.11/lib-dynload/*.so
    ;;
node)
    fetch nodejs npm
    embed /usr/bin/node
    # Debian's Node reads some built-in modules from a fixed path. Ours has the same length.
    for module in acorn acorn-walk cjs-module-lexer minimatch undici; do
        if [ -d /usr/share/nodejs/$module ]; then
            mkdir -p "$1/node"
            cp -R --dereference /usr/share/nodejs/$module "$1/node"
        fi
    done
    LC_ALL=C sed -i "s|/usr/share/nodejs|$1/node|g" "$runtime"/lib/libnode.so.*
    ;;
esac
