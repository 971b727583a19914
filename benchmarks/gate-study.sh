#!/bin/bash
# Usage: gate-study.sh BUILD_DIR [crawl] [freeciv] [openttd] [example]
#
# Counts how often `heaptick compare` passes one recording of an unchanged program against another,
# and whether it fails each of the example game's regressions and names the site. RECORDINGS sets
# how many it makes of each. It times nothing, so the machine need not be quiet. Exits with 1 if any
# answer is wrong.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
build=$(realpath "$1")
count=${RECORDINGS:-20}
shift
[ $# -gt 0 ] || set -- crawl freeciv openttd example
# shellcheck source=benchmarks/subjects.sh
. "$here/subjects.sh"
wrong=0

record() {
    local name=$1
    shift
    quietly "$build/heaptick" record -o "$name.trace" -- "$@"
}

# unchanged NAME COMMAND... sets each recording against every other, and keeps what a pair printed
# if it did not pass.
unchanged() {
    local name=$1 passed=0 one other
    shift
    for ((one = 1; one <= count; one++)); do
        record "$one" "$@"
        "$build/heaptick" profile --quick --no-report -o "$one.run" "$one.trace" >/dev/null 2>&1
    done
    for ((one = 1; one <= count; one++)); do
        for ((other = 1; other <= count; other++)); do
            if ((one != other)) && "$build/heaptick" compare "$one.run" "$other.run" >"$one-$other.txt"; then
                passed=$((passed + 1))
                rm "$one-$other.txt"
            fi
        done
    done
    echo "$name, unchanged: $passed of $((count * (count - 1))) pairs pass"
    [ "$passed" = $((count * (count - 1))) ] || wrong=1
}

# regression SITE FLAG... is judged against the first recording.
regression() {
    local site=$1 code=0 named
    shift
    record new "${command[@]}" "$@"
    "$build/heaptick" compare 1.trace new.trace >"$site.txt" || code=$?
    named=$(sed -n 's/ (.*): regressed$//p' "$site.txt" | paste -sd,)
    echo "example, $*: exit code $code, and the sites that regressed are: $named"
    [ "$code" = 1 ] && [ "$named" = "$site" ] || wrong=1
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
    check_names part "crawl freeciv openttd example" "$part"
    as_user=()
    export HOME=$build/gate-study/$part
    rm -rf "$build/gate-study/$part"
    mkdir -p "$HOME"
    cd "$HOME"
    if [ "$part" = example ]; then
        study_example
    else
        "prepare_$part"
        unchanged "$part" "${command[@]}"
    fi
    [ "$wrong" = 1 ] || rm -r ./*.trace ./*.run
done
exit "$wrong"
