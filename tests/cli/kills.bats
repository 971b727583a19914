#!/usr/bin/env bats
# Killing heaptick at random moments while it runs a user's program.
# These mostly wait.
# shellcheck disable=SC2016
load common
load programs

# The launcher leaves a helper that has its own session and no environment.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    compile profiled game
    cp "$(command -v sleep)" helper
    script launcher 'setsid env -i "$PWD/helper" 600 &' '"$PWD/game" "$@"'
}

has_no_processes() {
    ! pgrep -f "^$PWD/(helper|game)"
}

outcome() {
    jq -c '[.complete, (.cases[] | [.id, .status, .checksum, .rows, (.passes | length)])]' "$1/run.json" | nonempty
    find "$1" -type f -printf '%P\n' | sort
}

# survives COMMAND FLAG...
survives() {
    local plan=("$@" --repeats 2 --no-report -b "malloc,tcmalloc") game=(-- ./launcher 60 leak)
    local start=${EPOCHREALTIME//[.,]/} signals=(KILL KILL TERM) round stops=0
    heaptick "${plan[@]}" -o whole "${game[@]}" </dev/null
    local span=$((${EPOCHREALTIME//[.,]/} - start))
    has_no_processes
    RANDOM=1
    for ((round = 0; stops < 12 && round < 100; round++)); do
        rm -rf out before.json
        ! timeout --foreground -s "${signals[round % 3]}" "$((1 + RANDOM * span / 32768))e-6" \
            heaptick "${plan[@]}" -o out "${game[@]}" </dev/null >/dev/null 2>&1 3>&- || continue
        stops=$((stops + 1))
        wait_until has_no_processes
        jq -c '.cases' out/run.json >before.json 2>/dev/null || echo '[]' >before.json
        heaptick "${plan[@]}" -o out --resume "${game[@]}" </dev/null >log 2>&1 || { cat log && false; }
        diff <(outcome whole) <(outcome out)
        jq -e --slurpfile before before.json '.cases[:($before[0] | length)] == $before[0]' out/run.json
    done
    [ $stops = 12 ]
}

@test "run -- leaves no process and loses nothing, wherever it is killed" {
    survives run
}

@test "profile leaves no process and loses nothing, wherever it is killed" {
    survives profile
}

@test "a signal that ends the launcher also ends a game that never would" {
    heaptick profile --no-report -o out -- ./launcher 2000000000 slow </dev/null 3>&- &
    wait_until pgrep -f "^$PWD/game"
    kill -TERM $!
    wait_until has_no_processes
    wait $! || [ $? = 130 ]
}
