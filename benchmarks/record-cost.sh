#!/bin/bash
# Usage: record-cost.sh BUILD_DIR
#
# The wall time of recording with stacks, against heaptrack's and the program's own, in shuffled
# rounds. Each tool's time includes naming the stacks and writing its file. It also compares the files'
# sizes, and checks the cache of stacks at every malloc. Exits with 1 if a figure misses its target.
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
    for _ in $(seq "$1"); do
        for side in $(shuf -e alone heaptick heaptrack); do
            start=${EPOCHREALTIME/./}
            case $side in
            alone) quietly "${command[@]}" ;;
            heaptick) quietly "$build/heaptick" record -o program.trace -- "${command[@]}" ;;
            heaptrack) quietly "${launcher[@]}" heaptrack -o heaptrack "${game[@]}" ;;
            esac
            took[$side]=$((${EPOCHREALTIME/./} - start))
        done
        echo "${took[alone]} ${took[heaptick]} ${took[heaptrack]}"
    done
}

median() {
    sort -g | awk '{ value[NR] = $1 } END { printf "%.2f", value[(NR + 1) / 2] }'
}

check_stacks() {
    rm -f stacks.txt
    quietly "${launcher[@]}" env STACK_CHECK="$PWD/stacks.txt" LD_PRELOAD="$build/fixtures/stack_check.so" "${game[@]}"
    awk '{ calls += $1; cached += $2; wrong += $3 }
        END {
            printf "%s: the cache gave %d of %d stacks, and %d differ from libunwind'"'"'s\n",
                cached && !wrong ? "met" : "MISSED", cached, calls, wrong
            exit !cached || wrong
        }' stacks.txt
}

check_size() {
    stat -c %s program.trace heaptrack.* | xargs | awk '{
        printf "%s: the trace takes %.2f MB, which is %.2f of heaptrack'"'"'s file\n", $1 <= 1.5 * $2 ? "met" : "MISSED", $1 / 1e6, $1 / $2
        exit $1 > 1.5 * $2 }'
}

status=0
for program in crawl jq godot; do
    "prepare_$program"
    split_launcher
    measure "$([ $program = godot ] && echo 3 || echo 7)" >"$program.txt"
    echo "$program takes $(awk '{ print $1 / 1e6 }' "$program.txt" | median) s alone," \
        "$(awk '{ print $2 / $1 }' "$program.txt" | median) times that under heaptick," \
        "and $(awk '{ print $3 / $1 }' "$program.txt" | median) times under heaptrack."
    if [ $program = crawl ]; then
        awk '{ print $2 / $1 }' crawl.txt | judge "heaptick / alone" 0 1.6 || status=1
        awk '{ print $2 / $3 }' crawl.txt | judge "heaptick / heaptrack" 0 0.45 || status=1
    fi
    [ $program = jq ] || check_size || status=1
    check_stacks || status=1
done
exit $status
