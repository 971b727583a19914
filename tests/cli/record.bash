# shellcheck shell=bash
# Shared by the tests of heaptick record.

# The program's own objects, without the C library's.
export own='([.sizes[] | select(.min >= 4096 and .max < 65536) | .count] | add)'
export adds_up='.oddities.unknown_frees + .oddities.unknown_reallocs + .oddities.live_twice == 0'

# build_program NAME OUTPUT FLAGS... compiles tests/programs/NAME.c.
build_program() {
    cc -D_GNU_SOURCE -I"$ROOT" -fno-builtin -pthread "$ROOT/tests/programs/$1.c" "${@:3}" -ldl -o "$2"
}

sums_up() {
    heaptick trace --json "${2:-t}" >summary.json
    holds "$1" summary.json || { jq -c 'del(.sites[]?.stack)' summary.json && false; }
}
