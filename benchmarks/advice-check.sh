#!/bin/bash
# Usage: advice-check.sh BUILD_DIR
#
# Profiles the example game, builds it again with each piece of timed advice followed, and measures
# that build against the plain one with `heaptick ab`. PAIRS and FRAMES set the length. Leaves its
# files in BUILD_DIR/advice-check/, and exits with 1 unless every real saving is between half and
# twice the predicted one.
set -euo pipefail

build=$(realpath "$1")
benchmarks=$(realpath "$(dirname "$0")")
pairs=${PAIRS:-60}
arguments=(--frames "${FRAMES:-1200}")
rm -rf "$build/advice-check"
mkdir "$build/advice-check"
cd "$build/advice-check"

# The game's switch for each kind of advice about each function.
declare -A changes=(
    [arena:draw_labels]=arena_labels
    [arena:strike]=arena_hits
    [arena:find_neighbours]=arena_neighbours
    [pool:emit_sparks]=pool_sparks
    [reserve:find_neighbours]=reserve_neighbours
    [reserve:send_snapshot]=reserve_snapshot
)

# follow OUT KIND FUNCTION... builds the game with that advice followed.
follow() {
    local function switches=()
    for function in "${@:3}"; do
        if [ -z "${changes[$2:$function]:-}" ]; then
            echo "MISSED: the game has no switch for the advice \"$2\" about $function"
            return 1
        fi
        switches+=("${changes[$2:$function]}")
    done
    "$benchmarks/build-example.sh" "$build" "$1" "${switches[@]}" || return
    if [ "$("./$1" "${arguments[@]}")" != "$result" ]; then
        echo "MISSED: ${switches[*]} changes the game's result"
        return 1
    fi
}

# judge TITLE PREDICTED_NS AB_OUTPUT. The real saving is the plain build's median frame, times the
# share of it that ab says is gone.
judge() {
    awk -v title="$1" -v predicted_ns="$2" '
        BEGIN { us["ns"] = 0.001; us["us"] = 1; us["ms"] = 1000; us["s"] = 1000000 }
        $1 == "base" { frame = $2 * us[$3] }
        $2 == "new" && $10 == "interval" { saved = frame * (1 - $6); split($11, bounds, /[-)]/) }
        END {
            ratio = saved / (predicted_ns / 1000)
            is_met = ratio >= 0.5 && ratio <= 2
            printf "%9.1f %7.1f %17s %6.2f  %-6s  %s\n", predicted_ns / 1000, saved,
                sprintf("(%.1f to %.1f)", frame * (1 - bounds[2]), frame * (1 - bounds[1])), ratio,
                is_met ? "met" : "MISSED", title
            exit !is_met
        }' "$3"
}

check() {
    local kind=$1 predicted_ns=$2 name=$1-$3
    follow "$name" "$kind" "${@:3}" || return
    # Exit code 1 says that the build is slower, which is a result too.
    "$build/heaptick" ab --metric tick_p50_ns --min-pairs "$pairs" --max-pairs "$pairs" --base-exe ./plain \
        -- "./$name" "${arguments[@]}" </dev/null >"$name.txt" 2>>log.txt || [ $? = 1 ] || {
        tail -n 5 log.txt >&2
        return 1
    }
    judge "$kind for ${*:3}" "$predicted_ns" "$name.txt"
}

"$benchmarks/build-example.sh" "$build" plain
result=$(./plain "${arguments[@]}")
# Advice on mallocs is no prediction, as it is measured on the game itself, so none is tried.
"$build/heaptick" profile -b malloc --no-report -o profile -- ./plain "${arguments[@]}"

jq -r '.plain.advice[] | select(.saves_ns_per_tick) |
    [.kind, .saves_ns_per_tick, (.sites | map(.function) | unique[])] | @tsv' profile/findings.json >advice.tsv
if [ ! -s advice.tsv ]; then
    echo "MISSED: the profile has no timed advice"
    exit 1
fi

status=0
printf '\n%9s %7s %17s %6s  (microseconds saved in a frame; %d pairs)\n' predicted real "99% interval" ratio "$pairs"
while IFS=$'\t' read -ra advice; do
    check "${advice[@]}" || status=1
done <advice.tsv
exit $status
