#!/bin/bash
# Usage: compile-how.sh FILE LANGUAGE...
#
# Compiles the lines of advice in those of c, c++ and rust. FILE is either how.txt, whose sections are
# all tried, or lines as heaptick printed them, in one language.
set -euo pipefail

root=$(realpath "$(dirname "$0")/..")
file=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
ln -s "$root/allocators" "$work/heaptick"
cd "$work"

compile() {
    case $1 in
    c) cc -Wall -Werror -I. -fsyntax-only -x c "$2" ;;
    c++) c++ -std=c++17 -Wall -Werror -I. -fsyntax-only -x c++ "$2" ;;
    rust)
        [ -e libbumpalo.rlib ] || rustc --edition 2021 --cap-lints allow --crate-type lib --crate-name bumpalo \
            --cfg 'feature="collections"' /usr/share/cargo/registry/bumpalo-*/src/lib.rs
        rustc --edition 2021 --crate-type lib --crate-name how --extern bumpalo=libbumpalo.rlib "$2"
        ;;
    esac
}

# sections PATTERN prints those whose heading it matches, filled in.
sections() {
    awk -v wanted="^.($1).\$" '/^\[/ { is_wanted = $0 ~ wanted; next } is_wanted' "$file" |
        sed 's/@NAME@/scratch/g; s/@SIZE@/48/g'
}

for language in "${@:2}"; do
    if [[ $file != */how.txt ]]; then
        compile "$language" "$file"
        continue
    fi
    name=${language//+/[+]}
    for kind in arena pool reserve; do
        sections "$name $kind" >lines
        if [[ $language == c++ && $kind != reserve ]]; then
            sections "$name (vector|string|list|deque|.*map|.*set|shared_ptr|new|malloc)" >>lines
            [ $kind = pool ] || sections "$name realloc" >>lines
        fi
        compile "$language" lines
    done
done
