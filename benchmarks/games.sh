#!/bin/bash
# Usage: games.sh BUILD_DIR [GAME...]
#
# Runs real games under `heaptick run`, and checks frame counts and peaks against readings that owe
# nothing to heaptick. REPEATS sets the number of rounds. Leaves the runs in BUILD_DIR/games/, and
# exits with 1 if a run or a check fails.
# shellcheck disable=SC2317 # games are called by name
set -euo pipefail
# shellcheck source=benchmarks/subjects.sh
source "$(dirname "$0")/subjects.sh"

build=$(realpath "$1")
shift
known=(doom glxgears vkcube crawl openttd freeciv)
[ $# -gt 0 ] || set -- "${known[@]}"
check_names game "${known[*]}" "$@"

# Freeciv refuses to run as root, and another user may be unable to reach the build.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod a+rx "$work"
cp "$build"/heaptick "$build"/heaptick-* "$build"/benchmarks/programs/present_counter.so "$work"
chmod a+rx "$work"/*
mkdir -p "$build/games"
PATH=$work:$PATH

measure() {
    "${as_user[@]}" heaptick run -o run ${REPEATS:+--repeats "$REPEATS"} "$@" >output.txt 2>&1 || {
        cat output.txt >&2
        return 1
    }
    jq -r '.scenarios[].program | "frames: \(.frames // "none")\(if .frames then ", ended by \(.frames_from)" else "" end)"' run/run.json
    jq -r '.[].verdict' run/findings.json
}

# judge TEXT TEST... prints whether the test holds.
judge() {
    if test "${@:2}"; then
        echo "met: $1"
    else
        echo "MISSED: $1"
        touch "$work/failed"
    fi
}

check_frames() {
    local frames
    frames=$(jq '.scenarios[].program.frames' run/run.json)
    judge "heaptick counts $frames frames, and $1 $2" "$frames" = "$2"
}

# Holds each malloc's peak against the median of three readings by GNU time.
check_peaks() {
    local label library peak_kib reading_kib gap_kib percent
    jq -r '.cases[] | [.label, (.metrics.peak_rss_bytes / 1024 | floor), .malloc_path] | @tsv' run/run.json >peaks.tsv
    while IFS=$'\t' read -r label peak_kib library; do
        for _ in 1 2 3; do
            env time -f %M -a -o "$label.kib" env LD_PRELOAD="$library" "$@" </dev/null >/dev/null 2>&1
        done
        reading_kib=$(sort -n "$label.kib" | sed -n 2p)
        percent=$(awk "BEGIN { printf \"%+.1f\", 100 * ($peak_kib / $reading_kib - 1) }")
        gap_kib=$((peak_kib - reading_kib))
        judge "$label peaks at $peak_kib KiB, and at $reading_kib KiB by GNU time ($percent%)" \
            $((20 * ${gap_kib#-})) -le "$reading_kib"
    done <peaks.tsv
}

# Doom's count varies with the clock, so the counter runs in the same passes. heaptick reports the
# longest of them, and discards the first run.
play_doom() {
    prepare_doom
    measure --set exit_code=255 --set "environment=LD_PRELOAD=$work/present_counter.so PRESENT_COUNTS=$PWD/counts" \
        -- "${command[@]}"
    check_frames "a preloaded counter" "$(tail -n +2 counts | sort -n | tail -n 1)"
}

play_glxgears() {
    measure --ticks 300 -- xvfb-run -a glxgears
}

play_vkcube() {
    measure -- xvfb-run -a vkcube --c 100
    check_frames "vkcube was told to draw" 100
}

play_crawl() {
    prepare_crawl
    measure -- "${command[@]}"
    check_peaks "${command[@]}"
}

play_openttd() {
    prepare_openttd
    measure -- "${command[@]}"
    check_peaks "${command[@]}"
}

play_freeciv() {
    prepare_freeciv 40
    measure -- "${command[@]}"
}

# A subshell that is tested by `if` or `||` would lose `set -e`.
set +e
for game; do
    echo "== $game"
    (
        set -e
        export HOME=$work/$game
        mkdir -p "$HOME"
        cd "$HOME"
        "play_$game"
    )
    status=$?
    [ $status = 0 ] || judge "$game ended with exit code $status" $status = 0
    rm -rf "$build/games/$game"
    cp -R "$work/$game" "$build/games/$game"
done
[ ! -e "$work/failed" ]
