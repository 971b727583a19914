#!/bin/bash
# Usage: trial-study.sh BUILD_DIR [placebo] [answer] [doom] [love] [godot]
#
# Whether the trial in the running program advises what saves nothing, how soon a profile answers, and
# whether real games come through twenty runs under it. Exits with 1 if a figure misses its target.
set -euo pipefail
# shellcheck source=benchmarks/subjects.sh
source "$(dirname "$0")/subjects.sh"

build=$(realpath "$1")
benchmarks=$(realpath "$(dirname "$0")")
shift
known=(placebo answer doom love godot)
[ $# -gt 0 ] || set -- "${known[@]}"
check_names part "${known[*]}" "$@"
PATH=$build:$PATH
code=0

# Usage: tell SENTENCE CONDITION, where the condition is awk's.
tell() {
    if awk "BEGIN { exit !($2) }"; then
        echo "met     $1"
    else
        echo "MISSED  $1"
        code=1
    fi
}

placebo() {
    local tried=0 advised=0
    cc -O2 -g -I"$benchmarks/.." "$benchmarks/programs/placebo.c" -ldl -o game
    for _ in {1..50}; do
        rm -rf profile
        quietly heaptick profile -b malloc --no-report -o profile -- ./game
        tried=$((tried + $(jq '.scenarios.game.recording.trials | length' profile/run.json)))
        advised=$((advised + $(jq '.game.advice | map(select(.tried_in)) | length' profile/findings.json)))
    done
    tell "a change that saves nothing was tried $tried times, and advised $advised" "$tried == 50 && $advised <= 1"
}

# Prints the seconds until a line of the command's output matches, and until its end.
seconds_until() {
    local line start=$EPOCHREALTIME matched=
    while read -r line; do
        [[ -n $matched || $line != $1* ]] || matched=$EPOCHREALTIME
    done < <("${@:2}" 2>/dev/null)
    awk -v start="$start" -v matched="$matched" -v end="$EPOCHREALTIME" 'BEGIN { print matched - start, end - start }'
}

answer() {
    local alone first whole
    "$benchmarks/build-example.sh" "$build" game
    alone=$(for _ in 1 2 3; do seconds_until "" ./game --frames 1500; done | cut -d' ' -f2 | sort -g | sed -n 2p)
    read -r first whole < <(seconds_until "From the recording" heaptick profile -o profile -- ./game --frames 1500)
    tell "the example game takes $alone s, and the first findings $first s" "$first <= 3 * $alone"
    tell "the whole profile takes $whole s" "$whole <= 20 * $alone"
}

# A profile is stopped once its trial is over.
survive() {
    local flags=() runs failures
    "prepare_$1"
    [ "$1" != doom ] || flags=(--exit-code 255)
    heaptick profile --repeats 20 -b malloc --no-report -o profile "${flags[@]}" -- "${command[@]}" \
        </dev/null >output.txt 2>&1 &
    while kill -0 $! 2>/dev/null && ! grep -q ': dry run' output.txt; do
        sleep 1
    done
    kill $! 2>/dev/null || true
    wait $! || true
    runs=$((2 * $(grep -c 'trying arenas and pools' output.txt || true)))
    failures=$(jq '[.. | strings | select(test("failed with arenas"))] | length' profile/run.json)
    if [ $runs = 0 ] && grep -q ': dry run' output.txt; then
        echo "        $1 has nothing that an arena or a pool would mend"
    else
        tell "$1 ran $runs times under the trial, and failed in $failures" "$runs == 20 && $failures == 0"
    fi
}

for part; do
    export HOME=$build/trial-study/$part
    rm -rf "$HOME"
    mkdir -p "$HOME"
    cd "$HOME"
    case $part in
    placebo) placebo ;;
    answer) answer ;;
    *) survive "$part" ;;
    esac
done
exit $code
