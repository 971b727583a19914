#!/usr/bin/env bats
# No command loses what a user gave it, or what it has recorded.

load common
load programs

setup_file() {
    export GAME=$BATS_FILE_TMPDIR/game
    compile faulty_game "$GAME" -O1 -g -pthread
}

has_frames() {
    [ "$(heaptick trace --json "$1" | jq .ticks)" -gt 100 ]
}

@test "no output replaces the program, an input or a baseline, under any name" {
    cp "$GAME" game
    heaptick record -o a.trace -- ./game
    cp a.trace b.trace
    heaptick profile --quick --no-report -o baseline a.trace
    echo "peak_live_bytes = 9%" >rules.ini
    echo demo >demo.rec
    ln game hard
    ln -s a.trace soft
    find . -type f -exec md5sum {} + >"$BATS_TEST_TMPDIR.sums"

    refused "would replace" heaptick record -o game -- ./game
    refused "would replace" heaptick record -o hard -- ./game
    refused "would replace" heaptick record -o game -- sh -c ./game
    refused "would replace" heaptick record -o demo.rec -- ./game --play=demo.rec
    # shellcheck disable=SC2094
    refused "would replace" heaptick record -o demo.rec -- ./game <demo.rec
    refused "would replace" heaptick compare --markdown a.trace a.trace b.trace
    refused "would replace" heaptick compare --junit ./b.trace a.trace b.trace
    refused "would replace" heaptick compare --html a.trace soft b.trace
    refused "would replace" heaptick compare --rules rules.ini --junit rules.ini a.trace b.trace
    refused "would replace" heaptick compare --markdown baseline/profile.json baseline b.trace
    refused "would both write" heaptick compare --markdown x --junit ./x a.trace b.trace
    refused "would replace" heaptick export a.trace --to folded -o soft
    refused "would replace" heaptick export baseline --to csv -o baseline/run.json
    md5sum --quiet -c "$BATS_TEST_TMPDIR.sums"

    heaptick record -o b.trace -- ./game
    heaptick compare --markdown verdict.md a.trace b.trace
    heaptick compare --markdown verdict.md a.trace b.trace
}

@test "a signal leaves record and profile a whole trace that says so, and no gate passes it" {
    for signal in TERM HUP; do
        rm -rf t out
        env --default-signal heaptick record -o t -- "$GAME" endless &
        wait_until has_frames t
        kill -s $signal $!
        wait $! || true
        has_frames t
        run -3 heaptick compare t t
        [[ $output == *"was interrupted by SIG$signal in frame"* ]]

        set -- profile --quick --no-report --enforce --set budget.tick_births_max=500 -o out
        env --default-signal heaptick "$@" -- "$GAME" endless &
        wait_until has_frames out/game.trace.part
        kill -s $signal $!
        wait $! || true
        has_frames out/game.trace
        run -3 heaptick "$@" --resume -- "$GAME" endless
        [[ $output == *"was interrupted by SIG$signal in frame"* ]]
    done
}

@test "--resume keeps the recording of a heaptick that was killed" {
    for once in "" --once; do
        rm -rf out
        set -- profile --quick --no-report --duration 2s $once -o out
        heaptick "$@" -- "$GAME" endless &
        wait_until has_frames out/game.trace.part
        kill -KILL $!
        wait $! || true
        heaptick "$@" --resume -- "$GAME" endless
        kept=$([ -n "$once" ] && echo out/game.trace || echo out/game-cut.trace)
        heaptick trace --json "$kept" >summary.json
        holds '.ticks > 100 and .oddities.cut_short == 1' summary.json
    done
}

@test "a full disk leaves what was recorded, marked as cut short, and an older trace whole" {
    heaptick record -o old.trace -- "$GAME"
    cp old.trace copy.trace
    # The limit is set once the ring exists, since that is a file too.
    # shellcheck disable=SC2016
    command=(sh -c 'prlimit --pid $PPID --fsize=$1; exec "$0"' "$GAME" $(($(stat -c %s old.trace) * 2 / 3)))
    run -3 heaptick record -o new.trace -- "${command[@]}"
    [[ $output == *"is in new.trace, marked as cut short"* ]]
    run -3 heaptick record -o old.trace -- "${command[@]}"
    [[ $output == *"is in old.trace.cut, marked as cut short"* ]]
    cmp old.trace copy.trace
    run -3 heaptick profile --quick -o out -- "${command[@]}"
    for trace in new.trace old.trace.cut out/*.trace.part; do
        heaptick trace --json "$trace" >summary.json
        holds '.ticks > 100 and .oddities.cut_short == 1' summary.json
    done
}

@test "--resume refuses a program that has been built again" {
    cp "$GAME" game
    for command in "profile --quick" "run -b malloc --repeats 1"; do
        rm -rf kept
        # shellcheck disable=SC2086
        set -- $command --no-report -o kept
        heaptick "$@" -- sh -c './game; :'
        heaptick "$@" --resume -- sh -c './game; :'
        compile faulty_game game -g -pthread
        refused "game has changed" heaptick "$@" --resume -- sh -c './game; :'
    done
}
