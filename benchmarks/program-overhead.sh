#!/bin/bash
# Usage: program-overhead.sh BUILD_DIR
#
# What a timing pass of `heaptick run -- COMMAND` costs the program, by the program's own clock.
# PAIRS sets another number of pairs. Exits with 1 if a median misses its target.
set -euo pipefail
# shellcheck source=benchmarks/judge.sh
source "$(dirname "$0")/judge.sh"

build=$(realpath "$1")
pairs=${PAIRS:-41}
if ! [[ $pairs =~ ^[1-9][0-9]*$ ]] || [ "$pairs" -lt 6 ]; then
    echo "PAIRS must be 6 or more, for a 95% interval" >&2
    exit 2
fi
rm -rf "$build/program-overhead"
mkdir "$build/program-overhead"
cd "$build/program-overhead"

# measure FRAMES REPLACEMENTS prints, for each pair, a frame's microseconds alone and under heaptick.
# `heaptick pass` discards a first run, so the other side does too.
measure() {
    local game=(../benchmarks/programs/game "$1" "$2") side
    echo "command = ${game[*]} monitored" >game.ini
    for _ in $(seq "$pairs"); do
        for side in $(shuf -e alone monitored); do
            if [ "$side" = alone ]; then
                "${game[@]}" alone
                "${game[@]}" alone
            else
                "$build/heaptick" pass game.ini malloc >pass.json
            fi
        done
        tail -qn 1 alone monitored | paste -s
    done | awk -v frames="$1" '{ print $1 / frames / 1000, $2 / frames / 1000 }'
}

export LC_ALL=C
measure 100 25000 >busy.txt
measure 10000 0 >empty.txt

status=0
awk '{ sum += $1 } END { printf "A busy frame takes %.0f us alone.\n", sum / NR }' busy.txt
awk '{ print $2 / $1 }' busy.txt | judge "time under heaptick / time alone" 0.98 1.02 || status=1
awk '{ print $2 - $1 }' empty.txt | judge "microseconds of bookkeeping in a frame" 0 5 || status=1
exit $status
