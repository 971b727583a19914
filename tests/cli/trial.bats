#!/usr/bin/env bats
# Arenas and pools tried inside the running program, and the stacks by which their sites are known.
# shellcheck disable=SC2016
load common
load programs

setup_file() {
    export GAME=$BATS_FILE_TMPDIR/game
    c++ -std=c++17 -O2 -g -fno-builtin -I"$ROOT" "$ROOT/tests/programs/tried.cc" -pthread -ldl -o "$GAME"
}

setup() {
    [ "$(uname -m)" = x86_64 ] || skip "the trial needs x86-64"
    cd "$BATS_TEST_TMPDIR" || return
}

try() {
    rm -rf out
    heaptick profile --no-report -o out --repeats 2 -b malloc -- "$GAME" "$@" </dev/null
}

# Prints the kind and the first function of each habit that the trial answered.
tried() {
    jq -r --slurpfile profile out/profile.json '$profile[0] as $all | .recording.trials[]?
        | $all.habits[.habit // 0] | "\(.kind):\($all.sites[.sites[0]].place.function)"' out/run.json | sort | xargs
}

# advise_on PLACEBO SAVING... advises on set results, in nanoseconds, for the trials in their order.
advise_on() {
    jq --argjson placebo "$1" --argjson savings "[$(IFS=, && echo "${*:2}")]" '.scenarios.game.recording
        |= (.trials |= [to_entries[] | $savings[.key] as $ns | .value
            + {saving_ns: $ns, saving_ns_low: ($ns * 0.9), saving_ns_high: ($ns * 1.1), placebo_ns: $placebo}
            | del(.bare_frame_ns)]
        | .plan = {saving_ns: 77000, saving_ns_low: 70000, saving_ns_high: 84000, rounds: 9})' out/run.json >run.json
    mv run.json out
    run -0 heaptick report out --format svg
}

@test "survivors, other threads, realloc, alignment, fork and exceptions all work in the trial" {
    run -0 try labels oddities surprises
    [[ $(tried) == *arena:make_labels*arena:make_oddities* || $(tried) == *arena:make_oddities*arena:make_labels* ]]
    [ -e diverted ]
    [[ $output != *failed* ]]
    holds '[.cases[].label] == ["malloc", "malloc"]'
}

@test "they also work in a game that is linked with another malloc" {
    c++ -std=c++17 -O2 -g -fno-builtin -I"$ROOT" "$ROOT/tests/programs/tried.cc" -pthread -ldl \
        -Wl,--no-as-needed -l:libtcmalloc_minimal.so.4 -o game
    GAME=./game run -0 try labels widgets surprises
    [[ $(tried) == *arena:draw_*arena:make_labels* && $output != *failed* ]]
}

@test "a pool is tried in the program" {
    try sparks
    [ "$(tried)" = pool:emit_sparks ]
    advise_on 0 50000
    holds '.game.advice[0] | .kind == "pool" and .tried_in == "program" and (.how | test("pool_resource object_pool.72."))' \
        out/findings.json
}

@test "a trial that fails is said to, and the replay takes its place" {
    run -0 try labels fragile
    [[ $output == *"failed with arenas and pools put in"*"exit code 9"* ]]
    [ -z "$(tried)" ]
    holds '.cases | any(.label == "malloc+arena-make_labels")'
}

@test "no arena is offered to a caller whose objects outlive the frame" {
    try callers
    holds '.sites[.habits[] | select(.kind == "arena").sites[0]] | .place.function == "make_node"
        and (.frame_callers | test("^pass_through [^,]*$")) and .frame_calls == 30 * 240' out/profile.json ||
        holds '[.sites[.habits[] | select(.kind == "arena").sites[]].place.function] == ["pass_through"]' out/profile.json
    [[ $(tried) == arena:* ]]
}

@test "sites that gain together share one arena, named by their subsystem, and a placebo is not advised" {
    try widgets
    [ "$(tried)" = "arena:draw_chat arena:draw_map arena:draw_score shared_arena:$(tried | sed 's/.*://')" ]
    advise_on 0 0 0 0 50000
    holds '.game.advice | length == 1 and (.[0] | (.sites | length) == 3 and .tried_in == "program"
        and .saves_ns_per_tick == 50000 and (.text | test("all under draw_interface")))' out/findings.json
    advise_on -46000 0 0 0 50000
    holds '.game.advice == []' out/findings.json
    [[ $output == *"changing nothing gave as much"* ]]
}

@test "the plan has the saving that was measured for the whole, and not the sum" {
    try labels sparks
    advise_on 0 50000 60000
    holds '.game | (.advice | length) == 2 and .plan.pieces == [0, 1] and .plan.saves_ns_per_tick == 77000' out/findings.json
}

@test "a saving keeps its share of the frame if the machine was slower in the trial" {
    try labels
    holds '.recording.trials[0].bare_frame_ns > 0'
    jq '(.cases[] | select(.is_program).metrics.tick_p50_ns) as $frame | .scenarios.game.recording.trials[0]
        += {bare_frame_ns: (10 * $frame), saving_ns: $frame, saving_ns_low: ($frame * 0.9), placebo_ns: 0}' \
        out/run.json >run.json
    mv run.json out
    heaptick report out --format svg
    holds '.game.advice[] | select(.kind == "arena").saves_share | . > 0.02 and . < 0.2' out/findings.json
}

@test "the sites are printed before anything is tried" {
    try labels >printed.txt 2>&1
    sed '/running it again/,$d' printed.txt | grep 'make_labels (tried.cc:[0-9]*): 40 a frame'
}

@test "every section of the advice's lines compiles" {
    "$ROOT/benchmarks/compile-how.sh" "$ROOT/harness/profile/advice/how.txt" c c++
}

@test "the cache of stacks agrees with libunwind, also under frames that vary in size" {
    local compiler
    for compiler in "cc -O0" "cc -O2" "cc -O2 -fno-omit-frame-pointer" "clang -O2"; do
        $compiler "$ROOT/tests/programs/odd_frames.c" -pthread -o odd
        STACK_CHECK=counts LD_PRELOAD=$BUILD/fixtures/stack_check.so ./odd
    done
    awk '!($1 > 60000 && $2 > 0.9 * $1 && $3 == 0) { print; failed = 1 } END { exit failed || NR != 4 }' counts
}

@test "the C++ header serves containers, classes and threads" {
    c++ -std=c++17 -O1 -Wall -Wextra -Werror -I"$ROOT" "$ROOT/tests/programs/containers.cc" "$BUILD/libheaptick.a" \
        -pthread -o containers
    ./containers
}
