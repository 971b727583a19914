#!/usr/bin/env bats
# Programs that never end, crash, or cannot be given another malloc.
# shellcheck disable=SC2016
load common
load programs

setup_file() {
    build_game
}

# Starts a child that leaves the session and ignores SIGTERM, as the program then does.
stubborn_script() {
    script stubborn 'trap "" TERM' 'setsid sleep 100 &' 'printf "%s\n" $! $$ >>ids' 'exec "$@"'
}

none_is_left() {
    local id
    for id in $(nonempty <ids); do
        [ ! -e "/proc/$id" ] || return 1
    done
}

# is_refused TEXT PROGRAM expects the cause to be named, directly and through a launcher.
is_refused() {
    refused "$1" once -- "$2" 3
    local line
    for line in 'exec "$@"' '"$@"; true'; do
        script launcher "$line"
        run -2 once -- ./launcher "$2" 3
        [[ $output == *"$1"* ]]
    done
}

@test "a program that never ends is stopped after --ticks frames, with its children" {
    stubborn_script
    once --ticks 5 -- ./stubborn "$GAME" 1000000
    holds '.cases[0] | .status == "ok" and .rows == 6'
    none_is_left
}

@test "--duration stops a program with frames or without" {
    once --duration 300ms -- "$GAME" 1000000
    holds '.cases[0].status == "ok" and (.scenarios[].program.frames | . > 2 and . < 4000)'
    run -0 once --duration 300ms -- sleep 100
    [[ $output == *"stopped by the clock"* ]]
    holds '.cases[0].status == "ok" and .scenarios[].program.stopped_by_clock'
}

@test "a program that hangs or outgrows the limit ends its case" {
    run -3 once --timeout 1s -- "$GAME" 5 hang@3
    [[ $output == *"--ticks or --duration"* ]]
    once --max-memory 32MiB -- "$GAME" 5 spike@3
    holds '.cases[0] | .status == "over-memory" and (.reason | contains("limit of 32"))'
}

@test "an interrupt stops the program and its children" {
    stubborn_script
    heaptick run -b malloc -o out -- ./stubborn "$GAME" 5 hang@3 3>&- &
    local parent=$! code=0
    wait_until test -s ids
    kill "$parent"
    wait "$parent" || code=$?
    [ $code = 130 ]
    none_is_left
}

@test "a crash under one malloc ends that case alone, with the signal and the last output" {
    script launcher '"$@"'
    local launcher
    for launcher in env ./launcher; do
        rm -rf out
        run -3 quick -b jemalloc,malloc -- $launcher "$GAME" 5 crash-in-jemalloc@3
        holds '[.cases[].status] == ["crashed", "ok"] and
            (.cases[0].reason | test("frame 3 .*SIGABRT.*last words"))'
        rm -rf out
        run -3 quick -b malloc,jemalloc -- $launcher "$GAME" 5 crash-in-jemalloc@3
        [[ $output == *"jemalloc: crashed at tick 3: "*SIGABRT*"last words"* ]]
    done
}

@test "a launcher that puts another malloc first, or replaces LD_PRELOAD, is found out" {
    script first 'LD_PRELOAD="libjemalloc.so.2 $LD_PRELOAD" exec "$@"'
    run -3 quick -b malloc,jemalloc -- ./first "$GAME" 3
    holds '.cases[1].status == "ok" and (.cases[0].reason | test("served by .*libjemalloc"))'
    script only 'LD_PRELOAD=libjemalloc.so.2 exec "$@"'
    run -2 once -- ./only "$GAME" 3
    [[ $output == *"replaces or clears LD_PRELOAD"* ]]
}

@test "a launcher is not measured in place of a program that it starts too late to be seen" {
    script launcher 'for i in $(seq 4100); do (:); done' '"$@"'
    run -2 once -- ./launcher "$GAME" 3
    [[ $output == *"too many processes"* ]]
}

@test "a static program is refused" {
    cc -static -xc - -o static <<<'int main(void) { return 0; }'
    is_refused "linked statically" ./static
}

@test "a sanitized program is refused" {
    compile game sanitized -fsanitize=address
    is_refused AddressSanitizer ./sanitized
}

@test "a program with its own malloc is refused" {
    compile game own "$ROOT/tests/fixtures/bump_malloc.c"
    is_refused "its own malloc" ./own
}

@test "a setuid program is refused" {
    cp "$GAME" raised
    chown nobody raised || skip "only root can give a file away"
    chmod u+s raised
    is_refused setuid ./raised
}

@test "a backend that is no malloc is refused, with a pointer to record" {
    refused "heaptick record" quick -b malloc,pool -- "$GAME" 3
    refused "heaptick record" heaptick ab malloc zone -- "$GAME" 3
}

@test "a bad key of a program is refused with its cause" {
    refused "not closed" once --set "environment=A='b" -- "$GAME" 3
    refused "expected NAME=VALUE" once --set environment=A -- "$GAME" 3
    refused "folder" once --set folder=nowhere -- "$GAME" 3
    refused "input" once --set input=nothing -- "$GAME" 3
    refused "a program decides that itself" once --seed 2 -- "$GAME" 3
}
