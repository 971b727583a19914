#!/bin/bash
# Usage: verdict-study.sh BUILD_DIR [copies] [slower] [suite]
#
# Whether the verdicts of `heaptick run` hold on a second run. Each trial leaves its findings in
# BUILD_DIR/verdict-study/, so a study that was stopped carries on; remove that folder to start
# again. TRIALS sets another number of trials. Exits with 1 if a part misses its target.
# shellcheck disable=SC2016,SC2317 # jq has variables of its own, and parts are called by name
set -euo pipefail

build=$1
shift
folder=$build/verdict-study
plugin=$build/fixtures/stretch.so
mkdir -p "$folder"

# trials PART COUNT ARGUMENT... prints the findings of that many runs, as one array.
trials() {
    local part=$1 count=${TRIALS:-$2} number files=()
    shift 2
    for number in $(seq "$count"); do
        files+=("$folder/$part-$number.json")
        if [ ! -e "${files[-1]}" ]; then
            echo "$part: run $number of $count" >&2
            rm -rf "${folder:?}/$part"
            "$build/heaptick" run "$@" --no-report -o "$folder/$part" >"$folder/$part-$number.txt" 2>&1 || {
                echo "heaptick run failed: see $folder/$part-$number.txt" >&2
                exit 3
            }
            mv "$folder/$part/findings.json" "${files[-1]}"
        fi
    done
    rm -rf "${folder:?}/$part"
    jq -s . "${files[@]}"
}

# judge PROGRAM prints the line that a jq program makes, and fails unless it also yields true.
judge() {
    local line
    line=$(jq -r "$1"' | "\(if .[1] then "met" else "MISSED" end): \(.[0])"')
    echo "$line"
    [[ $line == met* ]]
}

copies() {
    printf 'workload = churn\nticks = 50\nlive = 1000\nsize = 32\nbirths = 20\ndeaths = 20\n' >"$folder/small.ini"
    trials copies 20 "$folder/small.ini" -b "$(seq -s, -f pool:as=p%g 10)" | judge '
        (map(.[] | select((.choice + .undecided | unique | length) < 10
            or (.fastest | length) < 10 or (.smallest | length) < 10)) | length) as $apart
        | ["ten copies were ranked apart in \($apart) of \(length) runs", $apart * 20 <= length]'
}

# The update is 99% of this case's time, so stretching it stretches the whole.
slower() {
    trials slower 20 long-run -b "$plugin:as=plain,$plugin:by=25%:as=slow" --ticks 800 \
        --set live=25000 --set births=5 --set deaths=5 --set lookups=0 | judge '
        map(.[] | if .fastest == ["plain"] then "slower" elif .undecided != [] then "undecided"
            else "level" end) as $calls
        | def count($call): $calls | map(select(. == $call)) | length;
        ["25% slower was called slower in \(count("slower")), undecided in \(count("undecided")) and level in \(count("level")) of \(length) runs",
            count("level") == 0]'
}

suite() {
    trials suite 10 | judge '
        def named($list): [.[] | to_entries[] | "\(.key)/\(.value[$list][])"] | unique;
        (named("choice") - (named("choice") - named("beaten"))) as $both
        | ["in \(length) default runs, chosen in one and plainly beaten in another: \($both)", $both == []]'
}

[ $# -gt 0 ] || set -- copies slower suite
code=0
for part; do
    case $part in
    copies | slower | suite) "$part" || code=1 ;;
    *)
        echo "unknown part \"$part\": expected copies, slower or suite" >&2
        exit 2
        ;;
    esac
done
exit $code
