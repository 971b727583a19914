#!/bin/bash
# Usage: verdict-study.sh BUILD_DIR [copies] [busy] [slower] [ab] [suite]
#
# How narrow heaptick's timing intervals are at default settings, and how often they and its verdicts
# are wrong. Each trial leaves a file in BUILD_DIR/verdict-study/, so a study that was stopped carries
# on; remove that folder to start again. SEEDS sets another number of trials for each scenario. Exits
# with 1 if a figure misses its target.
# shellcheck disable=SC2016,SC2317 # jq has variables of its own, and parts are called by name
set -euo pipefail
export LC_ALL=C

build=$(realpath "$1")
shift
folder=$build/verdict-study
plugin=$build/fixtures/stretch.so
release=b332a82
suite=(birth-death event-log mixed-sizes)
code=0
mkdir -p "$folder"
trap 'jobs -p | xargs -r kill' EXIT

# trial NAME ARGUMENT... keeps a run's findings as NAME.json, and its seconds as NAME.seconds.
trial() {
    local name=$folder/$1 start=$EPOCHREALTIME
    [ ! -e "$name.json" ] || return 0
    echo "$1" >&2
    "${heaptick:-$build/heaptick}" run "${@:2}" -o "$name.run" >"$name.txt" 2>&1 || {
        echo "heaptick run failed: see $name.txt" >&2
        rm -rf "$name.run"
        exit 3
    }
    jq -n "$EPOCHREALTIME - $start" >"$name.seconds"
    cp "$name.run/run.json" "$name.run-json"
    mv "$name.run/findings.json" "$name.json"
    rm -rf "$name.run"
}

# judge PROGRAM FILE... prints the line that a jq program makes of the files, and whether it is met.
judge() {
    local line
    line=$(jq -rs 'def count(f): map(select(f)) | length;
        def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
        def percent: . * 1000 | round / 10 | "\(.)%";
        def rivals: .time_ratios[] | select(.standing != "best");
        def reach: .high / .ratio - 1;
        '"$1"' | "\(if .[1] then "met   " else "MISSED" end)  \(.[0])"' "${@:2}")
    echo "$line"
    [[ $line == met* ]] || code=1
}

# Usage: race_copies NAME SEEDS MOST_REACH
race_copies() {
    local seed scenario
    for seed in $(seq "${SEEDS:-$2}"); do
        for scenario in "${suite[@]}"; do
            trial "$1-$scenario-$seed" "$scenario" --seed "$seed" --no-report \
                -b "$(seq -s, -f tcmalloc:as=copy%g 8)"
        done
    done
    judge '[.[][] | rivals | reach] | median
        | ["'"$1"': the median half-width of an interval is \(percent)", . <= '"$3"']' "$folder/$1"-*.json
    judge '[.[][] | [rivals]] | count(any(.standing == "slower")) as $wrong
        | ["'"$1"': a copy was called slower in \($wrong) of \(length) runs", $wrong * 40 <= length]' "$folder/$1"-*.json
    judge '[.[][] | rivals] | count(.low <= 1) as $right
        | ["'"$1"': \($right) of \(length) intervals cover 1", $right >= 0.9 * length]' "$folder/$1"-*.json
}

copies() {
    race_copies copies 14 0.03
    judge '[.[][] | rivals] | count(.standing == "level") as $level
        | ["copies: \($level) of \(length) were called level", $level >= 0.9 * length]' "$folder"/copies-*.json
}

busy() {
    yes >/dev/null &
    yes >/dev/null &
    race_copies busy 4 0.06
    jobs -p | xargs kill
    wait
}

# stretch SCENARIO SHARE prints by how much to stretch visits, for the whole to take that share longer.
stretch() {
    trial "share-$1" "$1" -b "$plugin" --repeats 15 --no-report
    jq -r '[.cases[0].passes[].metrics | .total_ns / .update_ns] | sort | .[7] * '"$2"' * 10000 | round / 100
        | "\(.)%"' "$folder/share-$1.run-json"
}

slower() {
    local seed scenario kind
    for seed in $(seq "${SEEDS:-7}"); do
        for scenario in birth-death mixed-sizes mixed-steady; do
            trial "stretched-$scenario-$seed" "$scenario" --seed "$seed" --no-report \
                -b "$plugin:as=plain,$plugin:by=$(stretch "$scenario" 0.08):as=slow"
            trial "stalling-$scenario-$seed" "$scenario" --seed "$seed" --no-report \
                -b "$plugin:as=plain,$plugin:stall=1ms:every=6ms:sleeps=$((seed % 2)):as=slow"
        done
    done
    for kind in stretched stalling; do
        judge '[.[][].time_ratios.slow] | count(.standing == "slower") as $right
            | ["a '"$kind"' copy was called slower in \($right) of \(length) runs, by \(map(.ratio - 1) | median | percent) in the median one",
                $right >= 0.95 * length]' "$folder/$kind"-*.json
    done
}

# Usage: pair NAME SCENARIO SEED STRETCH
pair() {
    local file=$folder/$1-$2-$3.json answer
    [ ! -e "$file" ] || return 0
    echo "$1-$2-$3" >&2
    answer=$("$build/heaptick" ab "$2" "$plugin" "$plugin:by=$4" --seed "$3" 2>/dev/null) || [ $? = 1 ]
    jq -Rs 'capture("(?<answer>[a-z]+): new / base is (?<ratio>[0-9.]+).* from (?<pairs>[0-9]+) pairs")
        | (.ratio, .pairs) |= tonumber' <<<"$answer" >"$file"
}

ab() {
    local seed scenario
    for seed in $(seq "${SEEDS:-34}"); do
        for scenario in birth-death mixed-sizes heavy-churn; do
            pair unchanged "$scenario" "$seed" 0%
            ((seed > 7)) || pair changed "$scenario" "$seed" "$(stretch "$scenario" 0.03)"
        done
    done
    judge 'count(.answer == "slower") as $right
        | ["ab showed 3% in \($right) of \(length) trials, as \(map(.ratio - 1) | median | percent) after \(map(.pairs) | median) pairs in the median one",
            $right >= 0.9 * length]' "$folder"/changed-*.json
    judge 'count(.answer == "slower" or .answer == "faster") as $wrong
        | ["ab raised \($wrong) false alarms in \(length) trials, and said \"same\" in \(count(.answer == "same")), after \(map(.pairs) | median) pairs in the median one",
            $wrong * 100 <= length]' "$folder"/unchanged-*.json
}

build_release() {
    [ ! -x "$folder/release/build/heaptick" ] || return 0
    git cat-file -e "$release^{commit}" 2>/dev/null || return 1
    mkdir -p "$folder/release"
    git archive "$release" | tar -x -C "$folder/release"
    make -s -C "$folder/release" -j "$(nproc)" BUILD=build all >&2
}

suite() {
    local number
    for number in $(seq "${SEEDS:-10}"); do
        trial "default-$number"
        ! build_release || heaptick=$folder/release/build/heaptick trial "release-$number"
    done
    trial reference --repeats 200 --no-report
    judge '[.[][] | rivals | select(.ratio <= 2) | reach] | max
        | ["the widest interval within twice the best is \(percent) each way", . <= 0.15]' "$folder"/default-*.json
    judge '.[0] as $true | [.[1:][] | to_entries[] | $true[.key].time_ratios as $ratios | .value.time_ratios
            | (to_entries[] | select(.value.standing == "best").key) as $best | del(.[$best]) | to_entries[]
            | ($ratios[.key].ratio / $ratios[$best].ratio) as $ratio | .value.low <= $ratio and $ratio <= .value.high]
        | ["\(count(.)) of \(length) intervals cover the ratio from 200 rounds", count(.) >= 0.9 * length]' \
        "$folder"/reference.json "$folder"/default-*.json
    judge 'def both(one; other): [.[] | to_entries[] | "\(.key)/\(.value | one)"] as $ones
            | [.[] | to_entries[] | "\(.key)/\(.value | other)"] as $others | $ones - ($ones - $others) | unique;
        def pairs(order): .time_ratios | to_entries | (.[] | select(.value.standing == "best").key) as $best
            | .[] | select(.value.standing == "slower") | [$best, .key] | order | join(" before ");
        (both(.choice[]; .beaten[]) + both(pairs(.); pairs(reverse))) as $both
        | ["contradictions among \(length) default runs: \($both)", $both == []]' "$folder"/default-*.json
    ! build_release || judge '[range(length / 2) as $run | .[$run] / .[$run + length / 2]] | median
        | ["a default run takes \(percent) of the time that it took in '"$release"'", . <= 1]' \
        "$folder"/default-*.seconds "$folder"/release-*.seconds
}

[ $# -gt 0 ] || set -- copies busy slower ab suite
for part; do
    case $part in
    copies | busy | slower | ab | suite) "$part" ;;
    *)
        echo "unknown part \"$part\": expected copies, busy, slower, ab or suite" >&2
        exit 2
        ;;
    esac
done
exit $code
