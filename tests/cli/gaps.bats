#!/usr/bin/env bats
# A gate passes nothing that it did not judge: growth, loading, and how the program ended.
# These mostly wait.

load common
load programs

setup_file() {
    export GAME=$BATS_FILE_TMPDIR/game BASE=$BATS_FILE_TMPDIR/base.trace
    compile faulty_game "$GAME" -O1 -g -pthread
    heaptick record -o "$BASE" -- "$GAME" 2>/dev/null
}

# take NAME ARGUMENT... records the game as NAME.trace, however it ends.
take() {
    heaptick record -o "$1.trace" -- "$GAME" "${@:2}" 2>/dev/null || true
}

against_base() {
    take new "$@"
    heaptick compare "$BASE" new.trace
}

gate() {
    rm -rf out
    heaptick profile --quick --no-report --enforce -o out "$@"
}

no_growth() {
    gate --set budget.growth_bytes_per_tick=0 "$@"
}

@test "a leak fails the budget and compare alike, wherever it starts and whatever its shape" {
    run -1 no_growth -- "$GAME" late-leak
    [[ $output == *"keep_chat_line"*"grows by "[12]*" KiB a frame from frame 2,000"* ]]
    [[ $output == *"at tick 2000, chiefly in keep_chat_line"* ]]
    run -1 against_base late-leak
    [[ $output =~ growth_bytes_per_tick\ +regressed ]]

    run -1 no_growth -- "$GAME" doubling
    [[ $output == *"chiefly in append_to_replay"* && $output != *"No site grows"* ]]
    run -1 against_base doubling

    run -1 no_growth -- "$GAME" restarts
    [[ $output == *"It keeps 1.00 MiB about every 300 frames."* && $output != *"No site grows"* ]]
    [[ $output == *"at tick 300, chiefly in restart_level"* ]]
    holds '.game.not_judged == []' out/findings.json
    run -1 heaptick run out/game.trace -b malloc --repeats 1 --no-report -o replay --enforce \
        --set budget.growth_bytes_per_tick=0
    [[ $output == *"at tick 300"* ]]
}

@test "a level and a cache that has stopped pass, and a rise at the very end is not judged" {
    run -0 no_growth -- "$GAME" level
    run -0 no_growth -- "$GAME" cache
    run -3 no_growth -- "$GAME" last-leak
    [[ $output == *"whether keep_chat_line"*"from frame 2,900"*"Record at least"*"more frames"* ]]
    holds '.game.not_judged | length == 1' out/findings.json
    run -0 gate --set budget.growth_bytes_per_tick=4KiB -- "$GAME" last-leak
}

@test "busy first frames and periodic heavy ones are play, and loading is judged by its totals" {
    run -1 against_base busy-start
    [[ $output =~ allocations_per_tick\ +regressed ]]
    run -1 gate --set budget.tick_births_max=200 -- "$GAME" busy-start
    [[ $output == *"at tick 1, chiefly in think"* ]]
    run -1 gate --set budget.tick_births_max=200 -- "$GAME" periodic
    holds '.first_play == 1' out/profile.json

    run -0 gate --set budget.tick_births_max=200 -- "$GAME" loads
    [[ $output == *"leave out start-up, and frames 1 to 20."* ]]
    take wasteful loads-wastefully
    run -0 heaptick compare out out
    [[ $output == *"Frames 1 to 20 are judged as loading"* ]]
    run -1 heaptick compare out wasteful.trace
    [[ $output == *"think"*"loading_allocations"* ]]
    run -1 against_base loads
}

@test "a thread that loads by the clock may do so in any frames, but may not load more" {
    take early stream 1
    take late stream 1700
    take last stream 3001
    take larger larger-stream 1700
    for one in early late last; do
        for other in early late last; do
            run -0 heaptick compare "$one.trace" "$other.trace"
        done
        run -1 heaptick compare "$one.trace" larger.trace
        [[ $output == *"stream_textures"*"loading_allocations"* ]]
    done
}

@test "a crash, an exit code and a hang are in the trace, and no gate passes them" {
    run -3 against_base crash
    [[ $output == *"The new program was killed by SIGSEGV in frame 1,500."* ]]
    heaptick trace --json new.trace >summary.json
    holds '.ending == {kind: "killed", code: 11, frame: 1500}' summary.json
    run -3 heaptick compare new.trace new.trace
    run -3 against_base gives-up
    [[ $output == *"The new program ended with exit code 1 in frame 1,500."* ]]
    run -3 no_growth new.trace
    run -0 no_growth --exit-code 1 new.trace

    run -3 no_growth --duration 2s -- "$GAME" hang
    holds '.game.not_judged == ["The program hung, with no frame after 1,500."]' out/findings.json
    run -3 heaptick record --duration 2s -o hung.trace -- "$GAME" hang
    run -3 heaptick compare "$BASE" hung.trace
    run -3 once --duration 2s -- "$GAME" hang
    [[ $output == *"in frame 1500"*"it hung"* ]]
    run -0 no_growth --duration 500ms -- "$GAME" endless
}

@test "a launcher cannot hide how the game ended" {
    for fault in crash gives-up; do
        heaptick record -o new.trace -- sh -c "'$GAME' $fault; true"
        run -3 heaptick compare "$BASE" new.trace
        [[ $output == *"in frame 1,500."* ]]
    done
}

@test "a regression before a crash is still reported" {
    run -1 against_base busy-and-crash
    [[ $output =~ allocations_per_tick\ +regressed && $output == *"killed by SIGSEGV"* ]]
    run -1 gate --set budget.tick_births_max=150 -- "$GAME" busy-and-crash
    run -3 gate --set budget.tick_births_max=250 -- "$GAME" busy-and-crash
}

@test "a program whose main ends with pthread_exit has not crashed" {
    run -0 gate --set budget.peak_rss_bytes=50MiB -- "$GAME" thread-exit
    holds '.recording.ending.kind == "exited" and all(.cases[]; .status == "ok")'
    run -0 once -- "$GAME" thread-exit
    compile faulty_game frameless -pthread -DHT_NO_MARKS
    run -0 once --timeout 20s -- ./frameless thread-exit
}

@test "every figure of a command with two programs is of the same one" {
    run -1 gate --set budget.peak_rss_bytes=50MiB -- sh -c "'$GAME'; '$GAME' large; :"
    holds '[.cases[].metrics | (.peak_live_bytes // .peak_rss_bytes) > 90e6] == [true, true]'
    run -3 gate --set budget.peak_rss_bytes=50MiB -- sh -c "'$GAME' periodic; '$GAME' large; :"
    [[ $output == *"Another process of the command is larger"* ]]
}

@test "too few frames of play get no all-clear" {
    run -0 heaptick profile --quick --no-report -o out -- "$GAME" brief
    [[ $output == *"too few frames of play"* && $output != *"No site grows"* ]]
    holds '.game.not_judged == ["Play has 12 frames, and advice takes at least 30."]' out/findings.json
}
