#!/bin/bash
# Usage: dist.sh BUILD_DIR VERSION
# Makes the source tarball from the files that git tracks, as they are on disk. In an unpacked
# tarball it takes the files that came in it.
set -euo pipefail

name=heaptick-$2
tarball=$1/$name.tar.gz
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$1" "$stage/$name"

if [ -e .git ]; then
    git -c core.quotePath=false ls-files >"$stage/$name/.files"
    git rev-parse --short=12 HEAD >"$stage/$name/.commit"
    time=$(git log -1 --format=%ct)
elif [ -f .files ]; then
    cp .files .commit "$stage/$name"
    time=$(stat -c %Y .commit)
else
    echo "make dist needs a git checkout or an unpacked tarball, to know which files belong" >&2
    exit 2
fi

xargs -d '\n' cp --parents -t "$stage/$name" -- <"$stage/$name/.files"
tar -C "$stage" -c --sort=name --owner=0 --group=0 --numeric-owner --mode=u+w,go=rX \
    --mtime="@${SOURCE_DATE_EPOCH:-$time}" "$name" | gzip -9n >"$stage/tarball"
mv "$stage/tarball" "$tarball"
echo "$tarball"
