#!/bin/bash
# Usage: build-example.sh BUILD OUT [CHANGE...]
# Builds the example game as OUT, with the library in BUILD standing in for an installed one.
# CXX and EXAMPLE_FLAGS choose another way to build it.
set -euo pipefail

root=$(realpath "$(dirname "$0")/..")
library=$(realpath "$1/libheaptick.a")
out=$(realpath -m "$2")
shift 2

include=$(mktemp -d)
trap 'rm -rf "$include"' EXIT
mkdir "$include/heaptick"
ln -s "$root"/allocators/{*.h,*.hpp,internal} "$root/traces/mark.h" "$include/heaptick"
env -u MAKEFLAGS -u CXXFLAGS make -s ${EXAMPLE_FLAGS:+CXXFLAGS="$EXAMPLE_FLAGS"} -C "$root/docs/examples/skirmish" OUT="$out" FOLLOW="$*" \
    HEAPTICK_FLAGS="$(printf '%q ' "-I$include" "$library" -pthread)"
