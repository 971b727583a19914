#!/bin/bash
# Usage: gate-study.sh BUILD_DIR [PAIRS]
#
# Counts how often `heaptick compare` passes two fresh recordings of an unchanged program, for Crawl
# and for the example game, and whether it fails each of the example's regressions and names the
# site. It times nothing, so the machine need not be quiet. Exits with 1 if any answer is wrong.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
build=$(realpath "$1")
pairs=${2:-20}
# shellcheck source=benchmarks/subjects.sh
. "$here/subjects.sh"
rm -rf "$build/gate-study"
mkdir "$build/gate-study"
cd "$build/gate-study"
export HOME=$PWD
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
    record new ./skirmish "$@"
    "$build/heaptick" compare old.trace new.trace >"$site.txt" || code=$?
    named=$(sed -n 's/ (.*): regressed$//p' "$site.txt" | paste -sd,)
    echo "example, $*: exit code $code, and the sites that regressed are: $named"
    [ "$code" = 1 ] && [ "$named" = "$site" ] || wrong=1
}

prepare_crawl
unchanged crawl "${command[@]}"

"$here/build-example.sh" "$build" skirmish
unchanged example ./skirmish
regression draw_tracers --tracers 335
regression keep_ghost --ghost-bytes 1024
regression take_photo --photo-frame 300
rm ./*.trace
exit "$wrong"
