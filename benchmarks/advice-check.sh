#!/bin/bash
# Usage: advice-check.sh BUILD_DIR
#
# Profiles the example game and a game of many small sites. It compiles each piece of advice as it is
# printed, and builds the game again with the change made by hand. lockstep.sh then measures that build
# against the plain one, over PAIRS pairs of processes. Leaves its files in BUILD_DIR/advice-check/, and
# exits with 1 unless every prediction from the running program is 0.8 to 1.25 of the real saving. The
# machine's speed drifts, so that is put at the pace of the median frame that the profile quotes.
# shellcheck disable=SC2317 # a game's function is called by its name
set -euo pipefail

build=$(realpath "$1")
benchmarks=$(realpath "$(dirname "$0")")
rm -rf "$build/advice-check"
mkdir -p "$build/advice-check/include/heaptick"
cd "$build/advice-check"
ln -s "$benchmarks"/../allocators/{*.h,*.hpp,internal} "$benchmarks/../traces/mark.h" include/heaptick
status=0

# The example's switch for each kind of advice about each function.
declare -A changes=(
    [arena:draw_labels]=arena_labels
    [arena:find_neighbours]=arena_neighbours
    [arena:send_snapshot]=arena_snapshot
    [pool:emit_sparks]=pool_sparks
    [reserve:find_neighbours]=reserve_neighbours
    [reserve:send_snapshot]=reserve_snapshot
)

# skirmish OUT KIND FUNCTION... builds it with that advice followed. The other sites make a call or two.
skirmish() {
    local function switches=()
    for function in "${@:3}"; do
        switches+=("${changes[$2:$function]:-}")
    done
    "$benchmarks/build-example.sh" "$build" "$1" "${switches[@]}"
}

# widgets OUT [KIND...] includes the printed lines for any advice.
widgets() {
    c++ -std=c++17 -O2 -g -falign-functions=64 -falign-loops=64 -Iinclude -I"$benchmarks/.." ${2:+-include how -DFOLLOW} \
        "$benchmarks/programs/widgets.cc" "$build/libheaptick.a" -ldl -o "$1"
}

# judge TITLE PREDICTED_NS TRIED_IN reads what each pair saved.
judge() {
    sort -g | awk -v title="$1" -v predicted="$2" -v tried_in="$3" '{ saved[NR] = $1 }
        END {
            real = saved[int((NR + 1) / 2)]
            is_met = predicted >= 0.8 * real && predicted <= 1.25 * real
            printf "%9.1f %7.1f %17s %6.2f  %-7s  %s\n", predicted / 1000, real / 1000,
                sprintf("(%.1f to %.1f)", saved[1] / 1000, saved[NR] / 1000), predicted / real,
                tried_in == "replay" ? "replay" : is_met ? "met" : "MISSED", title
            exit !is_met && tried_in != "replay"
        }'
}

check() {
    local game=$1 frame_ns count index advice functions
    "$game" "$game"
    # Advice on mallocs is no prediction, as it is measured on the game itself, so none is tried.
    "$build/heaptick" profile -b malloc --no-report -o "$game.profile" -- "./$game" >"$game.txt" 2>&1
    jq '[first(.[]).advice[] | select(.saves_ns_per_tick)]' "$game.profile/findings.json" >advice.json
    frame_ns=$(jq '.cases[] | select(.is_program).metrics.tick_p50_ns' "$game.profile/run.json")
    count=$(jq length advice.json)
    [ "$count" -gt 0 ] || { echo "MISSED: $game has no timed advice" && status=1; }
    for ((index = 0; index < count; index++)); do
        jq -r ".[$index].how" advice.json >how
        "$benchmarks/compile-how.sh" how "$(grep -q '^#include <.*[.]h>' how && echo c || echo c++)"
        read -ra advice < <(jq -r ".[$index] | [.kind, .saves_ns_per_tick, .tried_in] | @tsv" advice.json)
        mapfile -t functions < <(jq -r ".[$index].sites | map(.function) | unique[]" advice.json)
        "$game" changed "${advice[0]}" "${functions[@]}"
        [ "$(./changed)" = "$("./$game")" ] || { echo "MISSED: the change alters the game's result" && status=1; }
        "$benchmarks/lockstep.sh" "$build" "${PAIRS:-7}" "./$game" ./changed |
            awk -v frame="$frame_ns" '{ print $1 / $2 * frame }' |
            judge "$game: ${advice[0]} for ${functions[*]:0:3}$([ ${#functions[@]} -le 3 ] || echo " and others")" \
                "${advice[@]:1}" || status=1
    done
}

"$benchmarks/compile-how.sh" "$benchmarks/../harness/profile/advice/how.txt" c c++ rust
printf '%9s %7s %17s %6s  (microseconds saved in a frame)\n' predicted real "least and most" ratio
check skirmish
check widgets
exit $status
