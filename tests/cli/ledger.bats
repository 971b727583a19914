#!/usr/bin/env bats
# Every resident byte has a line in the ledger, and every hitch a cause.
# These mostly wait.

load common
load programs

setup_file() {
    export GAME=$BATS_FILE_TMPDIR/game
    compile memory_game "$GAME" -O1 -g -pthread
}

look() {
    rm -rf out
    heaptick profile --quick --no-report -o out "$@"
}

no_growth() {
    look --enforce --set budget.growth_bytes_per_tick=0 -- "$GAME" "$@"
}

finds() {
    holds "def near(wanted; share): (. - wanted | fabs) <= share * wanted; .game | $1" out/findings.json
}

@test "the parts add up, and agree with the kernel and with the malloc" {
    alone=$("$GAME" pinned print)
    run -0 look -- "$GAME" pinned
    [[ $output == *"Peak RSS "*" live, "*" held by the malloc besides, "*" code and files"* ]]
    finds '.memory | all(.peak, .end; .rss_bytes == .live_bytes + .malloc_held_bytes + .mapped_bytes
        + .stack_bytes + .file_bytes + .unexplained_bytes and .unexplained_bytes < 500000)'
    finds "$alone as \$alone | .memory.end | (.rss_bytes | near(\$alone.rss; 0.02))
        and (.malloc_held_bytes | near(\$alone.free; 0.02)) and (.live_bytes | near(120000; 0.1))"
    heaptick report out
    grep -q 'Where the memory is' out/report.html
    grep -q 'tag\\*_crate.* 117 KiB' out/report.md
    [ -s out/charts/game.profile.ledger.svg ]
}

@test "resident pages that a large block takes over still count, though the recorder drops them" {
    alone=$("$GAME" reused print)
    look -- "$GAME" reused
    finds "$alone as \$alone | .memory.end.rss_bytes | near(\$alone.rss; 0.02)"
}

@test "those pages stop counting once the program has freed and trimmed them" {
    alone=$("$GAME" trimmed print)
    look -- "$GAME" trimmed
    finds "$alone as \$alone | .memory.end.rss_bytes | near(\$alone.rss; 0.03)"
}

@test "another malloc's mappings are the malloc's, and are not counted twice" {
    for library in libjemalloc.so.2 libmimalloc.so.2 libtcmalloc_minimal.so.4; do
        look -- env LD_PRELOAD=$library "$GAME" pinned
        holds 'first(.[].memory | values).peak | .mapped_bytes < 500000 and .unexplained_bytes < 0.05 * .rss_bytes
            and .live_bytes + .malloc_held_bytes > 45e6' out/findings.json
    done
}

@test "mappings are sites, which grow by their resident pages" {
    run -1 no_growth mmap
    finds '.advice[0] | .kind == "growth" and .function == "map_region" and (.growth_bytes_per_tick | near(32768; 0.02))'
    finds '.memory.end.mapped_bytes | near(601 * 32768; 0.02)'
    run -1 no_growth reserve
    finds '.advice[0].growth_bytes_per_tick | near(16384; 0.1)'
    run -1 no_growth sbrk
    finds '.advice[0] | .function == "use_mappings" and (.growth_bytes_per_tick | near(8192; 0.02))'
    no_growth recycle
    finds '.memory.end.mapped_bytes == 0'

    heaptick record -o base.trace -- "$GAME"
    heaptick record -o new.trace -- "$GAME" mmap
    run -1 heaptick compare base.trace new.trace
    [[ $output == *"map_region (memory_game.c:"*"): regressed"* ]]
}

@test "memory that no call explains is said to grow, and fails the gates" {
    run -1 no_growth raw
    [[ $output == *"no recorded call explains grows by 3"[0-4]"."?" KiB a frame"* ]]
    heaptick record -o base.trace -- "$GAME"
    run -1 heaptick compare base.trace out/game.trace
}

@test "retention names its cause, and each cure saves what it does in the real program" {
    heaptick profile -b malloc,jemalloc --repeats 1 --no-report -o out -- "$GAME" pinned
    finds '.advice[] | select(.kind == "retention") | .function == "tag_crate" and (.bytes | near(3000 * 16384; 0.02))
        and (.cures[] | select(.backend | test("trim")).saves_bytes | near(3000 * 12288; 0.1))
        and any(.cures[]; .backend == "jemalloc:decay=0ms")'

    saved=$(($("$GAME" arenas print | jq .rss) - $(MALLOC_ARENA_MAX=1 "$GAME" arenas print | jq .rss)))
    rm -r out
    heaptick profile -b malloc --repeats 1 --no-report -o out -- "$GAME" arenas
    finds '.advice[] | select(.kind == "retention") | (.text | test("4 thread arenas"))
        and (.cures[] | select(.backend | test("arena_max")).saves_bytes | near('"$saved"'; 0.1))'
}

@test "an object in an engine's pool is counted once, for whoever asked the pool" {
    for way in pool mapped-pool; do
        run -0 look -- "$GAME" $way
        [[ $output == *"The pool from "*" has 1.1"?" MiB, and is "*"% full"* ]]
        finds '[.advice[] | select(.kind == "growth")] | length == 1 and .[0].function == "add_footprint"
            and (.[0].growth_bytes_per_tick | near(2048; 0.02))'
        holds '.peak_bytes > 1200000 and .peak_bytes < 1300000' out/profile.json
        holds '.cases[0].metrics.peak_live_bytes < 1300000'
    done
}

@test "a slow frame is given its cause, or is said not to be memory's" {
    run -0 heaptick profile -b malloc --repeats 3 --no-report -o out -- "$GAME" hitches
    finds '.advice[] | select(.tick == 200 and .kind == "spike") | .cause == "frees" and .cause_share > 0.1'
    finds '.advice[] | select(.tick == 250 and .kind == "spike") | .cause == "malloc"'
    finds '.advice[] | select(.tick == 300 and .kind == "spike") | .cause == "first_touch" and .function == "make_canvas"'
    [[ $output == *"Memory is not what slows frame"*" 400 ("* ]]
}

@test "an engine names its own script's lines" {
    run -1 no_growth script
    finds '.advice[0] | .function == "on_talk" and .file == "<b>.nut" and .line == 12'
}

@test "a baseline that did not follow mappings passes none that grow" {
    printf '%s\n' tick,op,id,size 0,alloc,a,8 >old.csv
    heaptick record -o new.trace -- "$GAME" mmap
    run -3 heaptick compare old.csv new.trace
    [[ $output == *"mappings grow, and the base recording did not follow"* ]]
}
