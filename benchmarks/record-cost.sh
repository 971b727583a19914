#!/bin/bash
# Usage: record-cost.sh BUILD_DIR
#
# The wall time of recording with stacks, against heaptrack's and the program's own, in shuffled
# rounds. Each tool's time includes naming the stacks and writing its file. Exits with 1 if a median
# misses its target.
set -euo pipefail
# shellcheck source=benchmarks/judge.sh
source "$(dirname "$0")/judge.sh"
# shellcheck source=benchmarks/subjects.sh
source "$(dirname "$0")/subjects.sh"

build=$(realpath "$1")
rm -rf "$build/record-cost"
mkdir "$build/record-cost"
cd "$build/record-cost"
export HOME=$PWD

# Prints, for each round, the microseconds alone, under heaptick and under heaptrack.
measure() {
    local side start
    local -A took
    for _ in {1..7}; do
        for side in $(shuf -e alone heaptick heaptrack); do
            start=${EPOCHREALTIME/./}
            case $side in
            alone) quietly "${command[@]}" ;;
            heaptick) quietly "$build/heaptick" record -o program.trace -- "${command[@]}" ;;
            heaptrack) quietly heaptrack -o heaptrack "${command[@]}" ;;
            esac
            took[$side]=$((${EPOCHREALTIME/./} - start))
        done
        echo "${took[alone]} ${took[heaptick]} ${took[heaptrack]}"
    done
}

median() {
    sort -g | awk '{ value[NR] = $1 } END { printf "%.2f", value[(NR + 1) / 2] }'
}

status=0
for program in crawl jq; do
    "prepare_$program"
    measure >"$program.txt"
    echo "$program takes $(awk '{ print $1 / 1e6 }' "$program.txt" | median) s alone," \
        "$(awk '{ print $2 / $1 }' "$program.txt" | median) times that under heaptick," \
        "and $(awk '{ print $3 / $1 }' "$program.txt" | median) times under heaptrack."
    awk '{ print $2 / $3 }' "$program.txt" | judge "$program, heaptick / heaptrack" 0 0.5 || status=1
done
exit $status
