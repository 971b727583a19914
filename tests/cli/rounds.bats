#!/usr/bin/env bats
# How passes are scheduled: played back, shared between designs, and resumed.
# shellcheck disable=SC2016
load common
load programs

@test "a pass that plays the dry run back does what one that decides for itself does" {
    # The schedule of 800,000 births does not fit in this, and the objects do.
    printf 'live = 3000\nsize = uniform 8 24\nbirths = 2000\ndeaths = 2000\nticks = 400\n' >long.ini
    quick long.ini -b pool,evac --max-memory 2MiB
    mv out decided
    quick long.ini -b pool,evac
    holds '[.cases[].status] == ["ok", "ok"]'
    diff <(exact decided) <(exact out)
}

@test "designs share their rounds, and are compared with the first" {
    local designs=(design-textbook design-append-creatures design-recycled-logs)
    run -0 heaptick run "${designs[@]}" --ticks 10 --repeats 6 --no-report -o out
    [[ $output == *"time / design-textbook"* ]]
    [[ $output == *"design-textbook, design-append-creatures, design-recycled-logs: timing round 1 of 6"* ]]
    holds '[.scenarios[].round_group] | length == 3 and (unique | length) == 1'
    holds '[.cases[].passes | length] == [6, 6, 6]'
}

# The game notes each run, and hangs in the one whose number is in the file "hang".
interrupt_game() {
    compile game game
    script launcher 'echo >>runs' '[ "$(wc -l <runs)" != "$(cat hang)" ] || exec sleep 617' 'exec ./game 6'
    PLAN=(--repeats 8 --no-report -o out -b malloc -- ./launcher)
    echo 10 >hang
    heaptick run "${PLAN[@]}" 3>&- &
    wait_until pgrep -xf 'sleep 617'
    kill -INT $!
    wait $! || [ $? = 130 ]
    echo 0 >hang
    rm runs
}

@test "--resume keeps the passes of a scenario that was cut short" {
    interrupt_game
    run -0 heaptick run --resume "${PLAN[@]}"
    [[ $output == *"carrying on after "[1-7]" timing round"* ]]
    [ "$(wc -l <runs)" -le 8 ]
    holds '.complete and (.cases[0].passes | length) == 8'
    [ ! -e out/checkpoints.d ]
}

@test "--resume does not mix the passes of two builds of a program" {
    interrupt_game
    touch -d tomorrow launcher
    run -0 heaptick run --resume "${PLAN[@]}"
    [[ $output == *"starting again"* ]]
    [ "$(wc -l <runs)" -ge 12 ] # the first run, three memory passes and eight rounds
}
