#!/usr/bin/env bats
# The metrics that cover only play, and budgets on them.

load common

# events FRAMES AWK writes a trace that loads 1,000 objects, runs AWK in each frame `t`, and frees them.
events() {
    awk -v frames="$1" 'function born(id, size) { print t ",alloc," id "," size }
        function dead(id) { print t ",free," id "," }
        BEGIN { print "tick,op,id,size"
            t = 0; for (i = 0; i < 1000; i++) born("base" i, 64)
            for (t = 1; t <= frames; t++) { '"$2"' }
            for (i = 0; i < 1000; i++) dead("base" i); born("goodbye", 8) }' >game.csv
}

measure() {
    rm -rf out
    run heaptick run game.csv -b malloc --repeats 1 --no-report -o out "$@"
}

@test "start-up, warm-up and shutdown are not play, and a realloc is an allocation" {
    events 90 'if (t < 4) born("late" t, 8)'
    measure --set budget.tick_births_max=0 --set warmup=3 --enforce
    [ "$status" = 0 ]
    measure --set budget.tick_births_max=0 --set warmup=2 --enforce
    [ "$status" = 1 ]
    [[ $output == *"at tick 3: tick_births_max is 1, over 0"* ]]
    events 90 'if (t == 40) print t ",realloc,base1,32"'
    measure --set budget.tick_births_max=0 --enforce
    [ "$status" = 1 ]
    [[ $output == *"at tick 40: tick_births_max is 1"* ]]
    holds '.cases[0].metrics.tick_births_p50 == 0' out/run.json
}

@test "a leak is growth beside a level, and a level, a full cache and a sawtooth are not" {
    local level='if (t == 20) born("level", 5000000); if (t == 75) dead("level");'
    events 90 "$level"' born("leak" t, 48)'
    measure --set budget.growth_bytes_per_tick=0 --enforce
    [ "$status" = 1 ]
    holds '.cases[0].metrics.growth_bytes_per_tick == 48' out/run.json
    for harmless in 'if (t == 20) born("level", 5000000)' 'if (t < 35) born("cache" t, 4096)' \
        'born("tooth" t, 4096); if (t % 30 == 0) for (i = t - 29; i <= t; i++) dead("tooth" i)'; do
        events 90 "$harmless"
        measure
        holds '.cases[0].metrics.growth_bytes_per_tick == 0' out/run.json
    done
}

@test "a budget on play never passes where there are no frames, or no recording" {
    events 90 ''
    measure --set tick_every=100 --set budget.tick_births_max=1000000 --enforce
    [ "$status" = 3 ]
    run heaptick run -b malloc --repeats 1 --no-report -o direct --set budget.tick_births_max=0 --enforce -- true
    [ "$status" = 3 ]
    [[ $output == *"its tick_births_max is unknown"* ]]
}
