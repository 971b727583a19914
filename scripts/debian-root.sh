#!/bin/bash
# Usage: debian-root.sh BUILD_DIR RELEASE
#
# Unpacks a minimal root of that Debian release, and runs the README's two commands in it, on a copy
# of the files that git tracks. It needs root. The root is kept, so a second run installs nothing.
set -euo pipefail
unset MAKEFLAGS MAKELEVEL BUILD

root=$(realpath -m "$1/roots/$2")
if [ ! -e "$root.unpacked" ]; then
    rm -rf "$root"
    mkdir -p "$root"
    mmdebstrap --quiet --variant=apt --include=make "$2" "$root"
    touch "$root.unpacked"
fi
cp -L /etc/resolv.conf /etc/hosts "$root/etc/"
mkdir -p "$root/heaptick"
git ls-files -z | tar -c --null -T - | tar -x -C "$root/heaptick"

enter() {
    mount --rbind /dev "$1/dev"
    mount --rbind /sys "$1/sys"
    mount -t proc proc "$1/proc"
    exec chroot "$1" env -i -C /heaptick HOME=/root PATH=/usr/sbin:/usr/bin "${@:2}"
}
export -f enter

# shellcheck disable=SC2016
unshare --mount bash -ec 'enter "$@"' bash "$root" sh -c 'make bench && make test'
