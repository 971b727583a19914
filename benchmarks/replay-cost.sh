#!/bin/bash
# Usage: replay-cost.sh BUILD_DIR
#
# What a replay adds to an allocator's time: its median tick against that of the same operations in
# a plain loop, in shuffled pairs. Exits with 1 if a median misses its target.
set -euo pipefail
# shellcheck source=benchmarks/judge.sh
source "$(dirname "$0")/judge.sh"

build=$(realpath "$1")
loop=$build/benchmarks/replay_loop
rm -rf "$build/replay-cost"
mkdir "$build/replay-cost"
cd "$build/replay-cost"

# measure BACKEND LOOP [PRELOAD] prints the ratio of each pair.
measure() {
    local side plain replayed
    for _ in {1..11}; do
        for side in $(shuf -e plain replayed); do
            if [ "$side" = plain ]; then
                plain=$(LD_PRELOAD=${3:-} "$loop" "$2")
            else
                replayed=$("$build/heaptick" pass loop.trace "$1" | jq .metrics.tick_p50_ns)
            fi
        done
        echo "$plain $replayed"
    done | tee "$1.txt" | awk '{ print $2 / $1 }'
}

export LC_ALL=C
"$loop" trace >loop.trace
"$build/heaptick" run loop.trace -b tcmalloc --repeats 1 --no-report -o run >run.txt 2>&1
tcmalloc=$(jq -er '.cases[0].malloc_path' run/run.json)

status=0
measure tcmalloc malloc "$tcmalloc" | judge "tcmalloc, replay / plain loop" 0 1.5 || status=1
for strategy in pool fixed evac; do
    measure "$strategy" "$strategy" | judge "$strategy, replay / plain loop" 0 1.5 || status=1
done
exit $status
