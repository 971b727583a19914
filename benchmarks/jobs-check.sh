#!/bin/bash
# Usage: jobs-check.sh BUILD_DIR
#
# Checks that the scenario `jobs` ranks the mallocs' memory as a real program of its shape does. A
# model's RSS is growth, so the program's is taken less what it held at its first mark. Wherever one
# malloc is 10% smaller than another in either, it must be the smaller in both.
set -euo pipefail

build=$(realpath "$1")
rm -rf "$build/jobs-check"
mkdir "$build/jobs-check"
cd "$build/jobs-check"

measure() {
    "$build/heaptick" run -b malloc,jemalloc,mimalloc,tcmalloc --repeats 5 --no-report -o "$@" >log 2>&1 || {
        cat log >&2
        exit 3
    }
}

measure model jobs
measure real -- "$build/benchmarks/programs/job_system"

jq -r '.cases[] | [.label, .metrics.peak_rss_bytes, .series] | @tsv' real/run.json |
    while read -r label peak series; do
        start=$(awk -F, 'NR == 1 { while ($++c != "rss_bytes"); } NR == 2 { print $c }' "real/$series")
        model=$(jq --arg name "$label" '.cases[] | select(.label == $name).metrics.peak_rss_bytes' model/run.json)
        echo "$label $model $((peak - start)) $peak"
    done | awk '
        BEGIN { printf "%-10s %8s %16s %15s\n", "peak MiB", "model", "program, growth", "program, whole" }
        { name[NR] = $1; model[NR] = $2; real[NR] = $3; printf "%-10s %8.1f %16.1f %15.1f\n", $1, $2 / 2^20, $3 / 2^20, $4 / 2^20 }
        END {
            for (a in name) for (b in name)
                if ((model[a] * 1.1 < model[b] && real[a] >= real[b]) || (real[a] * 1.1 < real[b] && model[a] >= model[b])) {
                    print "MISSED: the model and the program rank " name[a] " and " name[b] " differently"
                    failed = 1
                }
            if (!failed) print "met: they rank the mallocs alike"
            exit failed || NR != 4
        }'
