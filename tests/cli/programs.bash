# shellcheck shell=bash
# Shared by the tests that run a user's own program.

# compile NAME OUTPUT [FLAG...] builds tests/programs/NAME.c.
compile() {
    cc -D_GNU_SOURCE -I"$ROOT" -fno-builtin "$ROOT/tests/programs/$1.c" -o "$2" "${@:3}" -ldl
}

build_game() {
    export GAME=$BATS_FILE_TMPDIR/game
    compile game "$GAME"
}

# script NAME LINE... writes a shell script.
script() {
    printf '%s\n' '#!/bin/sh' "${@:2}" >"$1"
    chmod +x "$1"
}

# Like quick, on the C library's malloc alone, and in place of an earlier run.
once() {
    rm -rf out
    quick -b malloc "$@"
}

# at TICK COLUMN [LABEL] prints one value of a case's series.
at() {
    column out/*/"${3:-malloc}.csv" "$2" | sed -n "$(($1 + 1))p" | nonempty
}
