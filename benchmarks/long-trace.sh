#!/bin/bash
# Usage: long-trace.sh BUILD_DIR
#
# Records, sums up and replays 10 and 100 million operations with stacks, and compares the peak RSS of
# each process. Exits with 1 if one grows by more than 5% and 1 MiB.
set -euo pipefail

build=$(realpath "$1")
rm -rf "$build/long-trace"
mkdir "$build/long-trace"
cd "$build/long-trace"
# The replay's working copy grows with the trace, and /tmp may be held in memory.
export TMPDIR=$PWD LC_ALL=C
trap 'rm -f long.trace' EXIT

# Workers restart their high-water marks, so the last reading alone would not do.
# watch STEP COMMAND... prints lines of the step, a process's name and its peak KiB so far.
watch() {
    local process start=$SECONDS
    "${@:2}" >"$1.txt" 2>&1 &
    while kill -0 $! 2>/dev/null; do
        for process in $! $(pgrep -P $!); do
            cat "/proc/$process/status" 2>/dev/null || true
        done
        sleep 0.02
    done | awk -v step="$1" '$1 == "Name:" { name = $2 } $1 == "VmHWM:" { print step, name, $2 }'
    wait $! || {
        cat "$1.txt" >&2
        return 1
    }
    echo "  $1: $((SECONDS - start)) s" >&2
}

for millions in 10 100; do
    echo "$millions million operations"
    {
        watch record "$build/heaptick" record -o long.trace -- ../benchmarks/programs/long_churn "${millions}000000"
        watch summary "$build/heaptick" trace --json long.trace
        watch replay "$build/heaptick" run long.trace -b malloc --repeats 1 --no-report -o "run-$millions"
    } >"$millions.peaks"
    jq -e --argjson least "${millions}000000" '.allocations + .frees >= $least and any(.sites[].stack[]; .function == "allocate")' \
        summary.txt >/dev/null || {
        echo "the trace lacks operations or stacks" >&2
        exit 1
    }
    echo "  the trace takes $(($(stat -c %s long.trace) / 1000000)) MB"
done

printf '%-8s %-16s %10s %11s  (peak MiB)\n' step process "10 million" "100 million"
awk '
    { key = $1 " " $2; if ($3 > peak[FILENAME, key]) peak[FILENAME, key] = $3 }
    END {
        split("record heaptick,record long_churn,summary heaptick,replay heaptick,replay heaptick-worker", keys, ",")
        for (row = 1; row in keys; row++) {
            short = peak["10.peaks", keys[row]] / 1024
            long = peak["100.peaks", keys[row]] / 1024
            is_met = short > 0 && long > 0 && (long <= 1.05 * short || long <= short + 1)
            has_missed += !is_met
            split(keys[row], words, " ")
            printf "%-8s %-16s %10.1f %11.1f  %s\n", words[1], words[2], short, long, is_met ? "met" : "MISSED"
        }
        exit has_missed > 0
    }' 10.peaks 100.peaks
