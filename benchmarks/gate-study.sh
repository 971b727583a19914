#!/bin/bash
# Usage: gate-study.sh BUILD_DIR [crawl] [example]
#
# Counts how often `heaptick compare` passes two fresh recordings of an unchanged program, for Crawl
# and for the example game, and whether it fails each of the example's regressions and names the
# site. It times nothing, so the machine need not be quiet. Exits with 1 if any answer is wrong.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
build=$(realpath "$1")
pairs=${PAIRS:-20}
shift
[ $# -gt 0 ] || set -- crawl example
# shellcheck source=benchmarks/subjects.sh
. "$here/subjects.sh"
wrong=0

record() {
    local name=$1
    shift
    quietly "$build/heaptick" record -o "$name.trace" -- "$@"
}

# unchanged NAME COMMAND... keeps what each pair printed.
unchanged() {
    local name=$1 passed=0 pair
    shift
    for ((pair = 1; pair <= pairs; pair++)); do
        record old "$@"
        record new "$@"
        if "$build/heaptick" compare old.trace new.trace >"$name-$pair.txt"; then
            passed=$((passed + 1))
        fi
    done
    echo "$name, unchanged: $passed of $pairs pairs pass"
    [ "$passed" = "$pairs" ] || wrong=1
}

# regression SITE FLAG... is judged against old.trace.
regression() {
    local site=$1 code=0 named
    shift
    record new "${command[@]}" "$@"
    "$build/heaptick" compare old.trace new.trace >"$site.txt" || code=$?
    named=$(sed -n 's/ (.*): regressed$//p' "$site.txt" | paste -sd,)
    echo "example, $*: exit code $code, and the sites that regressed are: $named"
    [ "$code" = 1 ] && [ "$named" = "$site" ] || wrong=1
}

study_crawl() {
    prepare_crawl
    unchanged crawl "${command[@]}"
}

# Its first 300 frames have 4,587 allocations each, on average.
study_example() {
    "$here/build-example.sh" "$build" skirmish
    command=(./skirmish --frames 300)
    unchanged example "${command[@]}"
    regression draw_tracers --tracers 459
    regression keep_ghost --ghost-bytes 64
    regression take_photo --photo-frame 200
}

for part; do
    [[ $part =~ ^(crawl|example)$ ]] || { echo "unknown part: $part" >&2 && exit 2; }
    export HOME=$build/gate-study/$part
    rm -rf "$build/gate-study/$part"
    mkdir -p "$HOME"
    cd "$HOME"
    if [ "$part" = crawl ]; then study_crawl; else study_example; fi
    rm ./*.trace
done
exit "$wrong"
