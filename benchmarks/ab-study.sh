#!/bin/bash
# Usage: ab-study.sh BUILD_DIR
#
# How often `heaptick ab` cries wolf, and how often it catches a known slowdown. Each trial is a line
# of BUILD_DIR/ab-study.tsv, so a study that was stopped carries on; remove that file to start again.
set -euo pipefail

build=$1
log=$build/ab-study.tsv
plugin=$build/fixtures/stretch.so
touch "$log"

# The update is 99% of this case's 30 ms, so stretching it stretches the whole.
trial() {
    local catch=$1 slowdown=$2 number=$3 verdict
    if grep -q "^$catch	$slowdown	$number	" "$log"; then
        return
    fi
    verdict=$("$build/heaptick" ab long-run "$plugin" "$plugin:by=$slowdown" --catch "$catch" \
        --ticks 1600 --set live=25000 --set births=5 --set deaths=5 --set lookups=0 \
        --seed "$number" 2>/dev/null | sed -n 's/^\([a-z]*\): .* from \([0-9]*\) pairs.*/\1\t\2/p') || true
    if [ -z "$verdict" ]; then
        echo "heaptick ab gave no verdict" >&2
        exit 3
    fi
    printf '%s\t%s\t%s\t%s\n' "$catch" "$slowdown" "$number" "$verdict" >>"$log"
}

for catch in 10% 5%; do
    for number in $(seq 100); do
        trial $catch 0% "$number"
        trial $catch 0% $((100 + number))
        trial $catch $catch "$number"
    done
done

awk -F'\t' '{ key = $1 "\t" $2; trials[key]++; pairs[key] += $5; count[key, $4]++ }
    END {
        print "catch\tslowdown\ttrials\tslower\tsame\tfaster\tinconclusive\tmean pairs"
        for (key in trials)
            printf "%s\t%d\t%d\t%d\t%d\t%d\t%.0f\n", key, trials[key], count[key, "slower"],
                count[key, "same"], count[key, "faster"], count[key, "inconclusive"],
                pairs[key] / trials[key] | "sort"
    }' "$log"
