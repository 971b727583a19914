#!/bin/bash
# Usage: install.sh install|uninstall
# Takes PREFIX and DESTDIR from the environment and, to install, BUILD, HELPERS and VERSION.
set -euo pipefail
shopt -s nullglob

if [[ ${PREFIX:-} != /* ]]; then
    echo "PREFIX must be an absolute path, and \"$PREFIX\" is not" >&2
    exit 2
fi
prefix=${PREFIX%/}
root=${DESTDIR:-}$prefix
# Uninstalling goes by this list, since the sources may have changed in the meantime.
record=$root/share/heaptick/installed-files

# put MODE PATH copies standard input to PATH under the prefix.
put() {
    grep -qxF "$2" "$record" || echo "$2" >>"$record"
    cat >"$scratch"
    install -D -m "$1" "$scratch" "$root/$2"
}

# put_in MODE FOLDER FILE...
put_in() {
    local file
    for file in "${@:3}"; do
        put "$1" "$2/${file##*/}" <"$file"
    done
}

describe_library() {
    printf 'prefix=%s\n' "$(printf '%s' "$prefix" | sed 's/[[:space:]\\"#'\'']/\\&/g')"
    sed "s/@VERSION@/$VERSION/" packaging/heaptick.pc.in
}

install_all() {
    local helpers internal file
    read -ra helpers <<<"${HELPERS:?}"
    scratch=$(mktemp)
    trap 'rm -f "$scratch"' EXIT
    [ -e "$record" ] || install -D -m 644 /dev/null "$record"

    put_in 755 bin "$BUILD/heaptick"
    put_in 755 libexec/heaptick "${helpers[@]}"
    put_in 644 lib "$BUILD/libheaptick.a"
    put_in 644 include/heaptick allocators/*.{h,hpp} traces/mark.h
    # Only those that the public headers include.
    mapfile -t internal < <(cc -MM allocators/*.h | grep -o 'internal/[a-z_]*\.h' | sort -u)
    put_in 644 include/heaptick/internal "${internal[@]/#/allocators/}"
    put_in 644 share/man/man1 "$BUILD/heaptick.1"
    describe_library | put 644 lib/pkgconfig/heaptick.pc
    put 644 share/bash-completion/completions/heaptick <packaging/completion.bash
    # These keep their places, so that the links between them hold.
    for file in README.md CHANGELOG.md LICENSE docs/*.md docs/examples/ci/* docs/examples/*.c docs/examples/skirmish/{Makefile,*.cc,*.h} \
        allocators/plugins/*.{c,cc,h} results/readme/*; do
        put 644 "share/doc/heaptick/$file" <"$file"
    done
    echo "Installed heaptick $VERSION under $root/"
}

# Folders such as bin/ are shared, so only those inside a "heaptick" go, and only when empty.
remove_file() {
    local path=$1
    rm -f "$root/$path"
    while path=${path%/*} && [[ $path/ == */heaptick/* ]]; do
        rmdir "$root/$path" 2>/dev/null || break
    done
}

uninstall_all() {
    local path
    if [ ! -e "$record" ]; then
        echo "Nothing to remove: \"make install\" has put nothing under $root/"
        return
    fi
    while read -r path; do
        remove_file "$path"
    done <"$record"
    remove_file "${record#"$root/"}"
    echo "Removed heaptick from $root/"
}

"$1_all"
