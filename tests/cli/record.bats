#!/usr/bin/env bats
# shellcheck disable=SC2154
load common
load record

setup_file() {
    export SUBJECT=$BATS_FILE_TMPDIR/subject
    build_program subject "$SUBJECT"
}

@test "every allocating call is recorded, and a failed one is counted" {
    heaptick record -o t -- "$SUBJECT" calls
    sums_up '[.allocations, .frees, .reallocs, .peak_live_bytes, .live_bytes_at_end] ==
        [7, 6, 1, 66400, 20000] and .oddities.failed_calls == 1 and .oddities.over_aligned == 0 and
        .max_alignment_bytes == 4096'
}

@test "new and delete are recorded once, with the C++ library's and with jemalloc's" {
    c++ -std=c++17 "$ROOT/tests/programs/objects.cc" -o objects
    for library in "" libjemalloc.so.2; do
        LD_PRELOAD=$library heaptick record -o t -- ./objects
        sums_up "$own == 5 and .oddities.unknown_frees + .oddities.live_twice == 0 and
            .allocations - .frees <= 1"
    done
}

@test "threads that free each other's blocks leave no oddity" {
    heaptick record -o t -- "$SUBJECT" threads
    sums_up "$own == 400000 and .reallocs > 90000 and (.oddities | add) == 0"
}

@test "the trace is of the busiest process, after its last exec" {
    heaptick record -o t -- "$SUBJECT" children
    sums_up "$own == 500 and .oddities.children == 2"
    run -0 heaptick record -o t -- env A=B "$SUBJECT" calls
    [[ $output == *"operations of subject"* ]]
    sums_up '.oddities.execs == 1 and .live_bytes_at_end == 20000'
}

@test "the program keeps its input, output, arguments and exit code" {
    # shellcheck disable=SC2016
    run -7 --separate-stderr heaptick record -o t -- sh -c 'read -r a; echo "$a $1"; exit 7' sh '-o; $x' <<<in
    [ "$output" = "in -o; \$x" ]
}

@test "what a killed program did is all there" {
    run -137 heaptick record -o t -- "$SUBJECT" crash
    sums_up '.allocations == 1000 and (.oddities | add) == 0'
}

@test "if heaptick is killed the trace opens, and the program goes on" {
    mkfifo input
    heaptick record -o t -- "$SUBJECT" linger <input >said 3>&- &
    exec 4>input
    wait_until sums_up '.allocations >= 1000'
    kill -9 $!
    exec 4>&-
    wait_until grep -q 'done' said
    sums_up '.oddities.cut_short == 1'
}

@test "a trace that cannot be written is an error, and the program still ends" {
    run -3 heaptick record -o /dev/full -- "$SUBJECT" linger </dev/null
    [[ $output == *done* && $output == *"No space left"* ]]
}

@test "a program that cannot be recorded gets a message, and an older trace stays" {
    echo old >t
    echo 'int main(void) { return 0; }' >empty.c
    cc -static empty.c -o static
    refused "linked statically" heaptick record -o t -- ./static
    cc -D_GNU_SOURCE -I"$ROOT" empty.c "$ROOT/tests/fixtures/bump_malloc.c" -o own
    refused "its own malloc" heaptick record -o t -- ./own
    refused "not on PATH" heaptick record -o t -- no-such-program
    refused "needs -o" heaptick record -- "$SUBJECT"
    refused "--tick-every" heaptick record -o t --tick-every soon -- "$SUBJECT"
    run -3 heaptick record -o t -- "$SUBJECT"
    [[ $output == *"allocated nothing"*"still the old file"* ]]
    run -0 heaptick record -o t2 -- "$SUBJECT"
    [[ $output == *"allocated nothing"* ]]
    [ "$(cat t*)" = old ]
}

@test "a setuid program is refused" {
    cp "$SUBJECT" raised
    chown nobody raised || skip "only root can give a file away"
    chmod u+s raised
    refused setuid heaptick record -o t -- ./raised calls
}

@test "marks give ticks and pool objects, and do nothing otherwise" {
    "$SUBJECT" play
    cc -D_GNU_SOURCE -I"$ROOT" -fno-pie -no-pie -pthread "$ROOT/tests/programs/subject.c" -ldl -o fixed
    heaptick record -o game --tick-every 7 -- ./fixed play
    sums_up '.ticks == 30 and .pool_allocations == 30 and .allocations == 90 and .frees == 27' game
    quick game -b pool --set keep=pools
    [ "$(column out/game/pool.csv live_bytes | head -5 | xargs)" = "0 40 80 120 120" ]
}

@test "--tick-every counts operations or time" {
    heaptick record -o t --tick-every 100 -- "$SUBJECT" crash || true
    sums_up '.ticks == 10'
    heaptick record -o t --tick-every 1ms -- "$SUBJECT" linger < <(sleep 0.3)
    sums_up '.ticks >= 2'
}
