#!/bin/bash
# Usage: answer-time.sh BUILD_DIR PAIRS
#
# Times whole commands against an earlier release, which it builds from git history, and a long sweep
# against a short one. Each figure is the median of PAIRS ratios, and the two sides of a pair swap
# places each time.
set -euo pipefail
export LC_ALL=C

release=b332a82
build=$(realpath "$1")
pairs=$2
work=$build/answer-time
new=$build/heaptick
old=$work/$release/build/heaptick

if [ ! -x "$old" ]; then
    if ! git cat-file -e "$release^{commit}" 2>/dev/null; then
        echo "Skipping the times against release $release, which this checkout's history lacks." >&2
        exit 0
    fi
    mkdir -p "$work/$release"
    git archive "$release" | tar -x -C "$work/$release"
    make -s -C "$work/$release" -j "$(nproc)" BUILD=build all >&2
fi
cd "$work"

# Usage: seconds FOLDER COMMAND...
seconds() {
    rm -rf "$1"
    local start=$EPOCHREALTIME
    "${@:2}" -o "$1" >log 2>&1 || {
        cat log >&2
        exit 3
    }
    awk -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { print end - start }'
}

# Reads one value a line.
print_row() {
    sort -g | awk -v measure="$1" -v target="$2" '
        { values[NR] = $1 }
        END {
            median = (values[int((NR + 1) / 2)] + values[int(NR / 2) + 1]) / 2
            printf "%-52s %6.2f  %5.2f-%-5.2f  %5.2f  %s\n", measure, median, values[1], values[NR],
                target, median <= target ? "met" : "MISSED"
        }'
}

# Prints the ratios of the command in `top` to that in `bottom`.
ratios() {
    local pair above below
    for ((pair = 0; pair < pairs; pair++)); do
        ((pair % 2 == 0)) || below=$(seconds bottom "${bottom[@]}") || exit
        above=$(seconds top "${top[@]}") || exit
        ((pair % 2)) || below=$(seconds bottom "${bottom[@]}") || exit
        echo "  $above s against $below s" >&2
        awk -v above="$above" -v below="$below" 'BEGIN { print above / below }'
    done
}

# Usage: against_release MEASURE TARGET ARGUMENT...
against_release() {
    top=("$new" run "${@:3}")
    bottom=("$old" run "${@:3}")
    ratios >values
    print_row "$1 / $release" "$2" <values
}

printf '%-52s %6s  %-11s  %s\n' measure median range "at most"
against_release "heaptick run as it comes" 0.6
du -sb top | awk '{ print $1 / 1e6 }' | print_row "its folder, MB" 10

sweep=("$new" run birth-death -b "pool,dense" --ticks 20 --set live=100 --repeats 1 --no-report)
top=("${sweep[@]}" --vary "seed=$(seq -s, 300)")
bottom=("${sweep[@]}" --vary "seed=$(seq -s, 30)")
ratios >values
print_row "300 points of a sweep / 30" 12 <values
