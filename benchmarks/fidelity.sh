#!/bin/bash
# Usage: fidelity.sh BUILD_DIR [PROGRAM...]
#
# Records each program once, and holds its replayed peak RSS on each malloc against the peak of the
# real program's heap. Leaves the traces and runs in BUILD_DIR/fidelity/, and exits with 1 if a
# target is missed.
set -euo pipefail
# shellcheck source=benchmarks/subjects.sh
source "$(dirname "$0")/subjects.sh"

build=$(realpath "$1")
shift
known=(loader sparse jq perl crawl freeciv)
[ $# -gt 0 ] || set -- "${known[@]}"
check_names program "${known[*]}" "$@"

# Freeciv's user may be unable to reach the build.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$build"/heaptick "$build"/heaptick-* "$build"/benchmarks/programs/{peak_heap,asset_loader,sparse_buffers} "$work"
chmod -R a+rx "$work"
mkdir -p "$build/fidelity"
PATH=$work:$PATH

# Prints a line for each malloc: its name, the replay's bytes, and the least, median and most of the
# real heap's. A replay counts growth since its malloc started, so what that malloc holds in a
# program that does nothing is taken off.
measure() {
    local label replayed_bytes library
    quietly heaptick record -o program.trace -- "${command[@]}"
    quietly heaptick run program.trace -b malloc,jemalloc,mimalloc,tcmalloc --repeats 3 --no-report -o run
    jq -r '.cases[] | [.label, .metrics.peak_rss_bytes // error("\(.label) has no peak"), .malloc_path] | @tsv' \
        run/run.json >replayed.tsv
    while IFS=$'\t' read -r label replayed_bytes library; do
        quietly peak_heap "$label.idle" "$library" true
        for _ in {1..5}; do
            quietly peak_heap "$label.real" "$library" "${command[@]}"
        done
        sort -n "$label.real" | awk -v idle="$(<"$label.idle")" -v start="$label $replayed_bytes" '
            { real[NR] = $1 - idle }
            END { print start, real[1], real[(NR + 1) / 2], real[NR] }'
    done <replayed.tsv
}

judge_peaks() {
    awk -v program="$1" -v mib=1048576 '
        {
            gap = $2 > $4 ? $2 - $4 : $4 - $2
            is_met = gap <= 0.05 * $4 || gap <= mib || ($2 >= $3 && $2 <= $5)
            has_missed += !is_met
            printf "%-8s %-9s %7.1f %15s %7.1f %+7.1f%%  %s\n", program, $1, $4 / mib,
                sprintf("(%.1f-%.1f)", $3 / mib, $5 / mib), $2 / mib, 100 * ($2 / $4 - 1), is_met ? "met" : "MISSED"
        }
        END { exit has_missed > 0 }' peaks.txt
}

judge_smallest() {
    sort -n -k 4 peaks.txt | awk -v program="$1" '
        NR == 1 { real = $1; least = $4 }
        NR == 2 { lead = $4 / least - 1 }
        NR == 1 || $2 < replayed_least { replayed = $1; replayed_least = $2 }
        END {
            verdict = lead < 0.1 ? "no leader" : real == replayed ? "met" : "MISSED"
            printf "%-8s smallest: %s by %.0f%%, and %s in the replay: %s\n", program, real, 100 * lead, replayed, verdict
            exit verdict == "MISSED"
        }'
}

printf '%-8s %-9s %7s %15s %7s %8s  (peak MiB)\n' program malloc real range replay error
# A subshell that is tested by `if` or `||` would lose `set -e`.
set +e
for program; do
    (
        set -e
        export HOME=$work/$program
        mkdir -p "$HOME"
        cd "$HOME"
        "prepare_$program"
        measure >peaks.txt
        judge_peaks "$program" || touch "$work/failed"
        judge_smallest "$program"
    )
    status=$?
    [ $status = 0 ] || touch "$work/failed"
    rm -rf "$build/fidelity/$program"
    cp -R "$work/$program" "$build/fidelity/$program"
done
[ ! -e "$work/failed" ]
