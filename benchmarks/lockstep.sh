#!/bin/bash
# Usage: lockstep.sh BUILD_DIR PAIRS PLAIN CHANGED [ARGUMENT...]
#
# What CHANGED saves in a frame, measured without heaptick: the two builds take turns on one core.
# Prints the median difference of like frames and PLAIN's median frame, in nanoseconds, for each pair
# of processes.
# shellcheck disable=SC2016 # the fields are awk's
set -euo pipefail

library=$(realpath "$1/benchmarks/programs/lockstep.so")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
arguments=("${@:5}")

# play GAME OWN_NAME OTHER_NAME
play() {
    taskset -c 0 env HEAPTICK_RING=1 LD_PRELOAD="$library" "$1" "${arguments[@]}" >/dev/null \
        3<>"$work/$2.turn" 4<>"$work/$3.turn" 5>"$work/$2.ns"
}

# Usage: median EXPRESSION, of the two builds' times for a frame.
median() {
    paste "$work"/{plain,changed}.ns | awk '$1 && $2 { print '"$1"' }' | sort -g |
        awk '{ value[NR] = $1 } END { print value[int((NR + 1) / 2)] }'
}

for _ in $(seq "$2"); do
    rm -f "$work"/*
    mkfifo "$work"/{plain,changed}.turn
    exec 6<>"$work/$(shuf -n 1 -e plain changed).turn"
    printf x >&6
    play "$3" plain changed &
    play "$4" changed plain
    wait $!
    echo "$(median '$1 - $2') $(median '$1')"
done
