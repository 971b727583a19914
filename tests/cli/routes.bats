#!/usr/bin/env bats
# [route NAME]: the objects of chosen sites go to another backend.
load common
load record

# Twenty frames. Each has 50 labels that die in it, one more that lives into the next, a bullet that
# lives for three, a vector that doubles four times, and a text that realloc lengthens elsewhere.
write_game() {
    awk 'function op(kind, id, size, site) { print frame "," kind "," id "," size "," site }
    BEGIN {
        print "tick,op,id,size,site"
        frame = 0; op("alloc", "level", 100000, "load")
        for (frame = 1; frame <= 20; frame++) {
            if (frame > 1) op("free", "kept")
            op("alloc", "kept", 40, "Hud::draw_labels")
            for (i = 0; i < 50; i++) op("alloc", "l" i, 4000 + i, "Hud::draw_labels")
            for (i = 0; i < 50; i++) op("free", "l" i)
            op("alloc", "b" frame, 48, "fire")
            if (frame > 3) op("free", "b" frame - 3)
            for (i = 0; i < 5; i++) { op("alloc", "v" i, 16 * 2 ^ i, "find_path"); if (i) op("free", "v" i - 1) }
            op("free", "v4")
            op("alloc", "text", 8, "new_text"); op("realloc", "text", 64, "append"); op("realloc", "text", 900, "append")
            op("free", "text")
        }
        op("free", "level")
    }' >game.csv
    printf '%s\n' 'trace = game.csv' "$@" >game.ini
}

record_game() {
    build_program routed_game game -O1 -g
    heaptick record -o game.trace -- ./game
}

all_match() {
    holds '.scenarios[].checksum as $sum | every(.cases[]; .status == "ok" and .checksum == $sum)'
}

@test "each route is a case, and so are all together, with the unrouted replay's checksum" {
    write_game '[route labels]' 'site = draw_*' 'backend = arena:block=16KiB' '[route shots]' 'site = fire' 'backend = pool'
    quick game.csv -b malloc
    local plain
    plain=$(jq -r '.cases[0].checksum' out/run.json) && rm -r out
    run -0 quick game.ini
    holds '[.cases[] | [.label, .base, .routes]] == [["malloc", "malloc", []], ["malloc+labels", "malloc", ["labels"]],
        ["malloc+shots", "malloc", ["shots"]], ["malloc+all", "malloc", ["labels", "shots"]]]'
    holds "every(.cases[]; .checksum == \"$plain\")"
    holds '.scenarios.game.routes[0] | .backend == "arena:block=16KiB" and .resets and .objects == 1020 and .outliving == 20'
    holds '.scenarios.game.routes[1] | .objects == 20 and .peak_objects == 4 and .min_size == 48 and .max_size == 48'
    [[ $output == *"outlive their frame would be bugs"*"20 of 1,020 from Hud::draw_labels"* ]]
}

@test "a frame arena holds a frame's objects until its end, even where ticks merge frames" {
    awk 'BEGIN { print "tick,op,id,size,site\n0,alloc,level,64,load"
        for (t = 1; t <= 8; t++) for (i = 0; i < 500; i++) print t ",alloc,a,4000,temp\n" t ",free,a,," }' >game.csv
    printf '%s\n' 'trace = game.csv' 'ticks = 2' '[route frame]' 'site = temp' 'backend = arena' \
        '[route each]' 'site = temp' 'backend = arena' 'reset = never' >game.ini
    quick game.ini
    all_match
    holds '.cases | map(.metrics.peak_rss_bytes) | .[0] < 500000 and .[1] > 2000000 and .[1] < 2600000 and .[2] < 500000 and .[3] > 2000000'
    holds '.scenarios.game.routes[0].peak_frame_bytes == 2000000'
}

@test "reserve removes reallocs and chains of copies, and its room counts as memory" {
    write_game '[route path]' 'site = find_path' 'reserve = yes' '[route text]' 'site = append' 'reserve = yes'
    quick game.csv -b malloc
    local plain
    plain=$(jq -r '.cases[0].checksum' out/run.json) && rm -r out
    quick game.ini
    all_match
    holds "every(.cases[]; .checksum == \"$plain\")"
    holds '.scenarios.game.routes | map([.objects, .saved_calls]) == [[20, 80], [20, 40]]'
    holds '[.cases[].metrics.tick_births_max] | unique == [60]'
    rm -r out
    printf '%s\n' tick,op,id,size,site 1,alloc,a,8,grow 2,realloc,a,64,grow 3,realloc,a,8000000,grow 4,free,a,, >game.csv
    quick game.ini --set route.path.site=grow --set route.text.site=grow -b malloc,malloc+path
    [ "$(column out/game/malloc.csv footprint_bytes | sed -n 2p)" -lt 1000000 ]
    [ "$(column "out/$(jq -r '.cases[1].series' out/run.json)" footprint_bytes | sed -n 2p)" -gt 8000000 ]
}

@test "a reserved container ends with the contents of one that grew" {
    awk 'function op(kind, id, size) { print 1 "," kind "," id "," size ",grow" }
    BEGIN {
        print "tick,op,id,size,site"
        for (chain = 0; chain < 600; chain++) {
            op("alloc", 0, size = 1 + chain % 12)
            for (link = 1; link <= 5; link++) {
                if (chain % 7 == link) op("realloc", link - 1, ++size)
                op("alloc", link, size *= 2); op("free", link - 1)
            }
            op("free", 5)
        }
    }' >game.csv
    printf '%s\n' 'trace = game.csv' '[route room]' 'site = grow' 'reserve = yes' >game.ini
    quick game.ini
    all_match
    holds '.scenarios.game.routes[0].objects == 600'
}

@test "any backend keeps its objects right under threads, reallocs and chains" {
    awk 'function op(kind, id, size, site) { print tick "," kind "," id "," size "," site ",t" thread }
    BEGIN {
        srand(17); print "tick,op,id,size,site,thread"
        for (step = 0; step < 1500; step++) {
            tick = int(step / 150); slot = int(rand() * 60); thread = int(rand() * 3); site = "s" int(rand() * 4)
            size = int(rand() < 0.02 && site != "s3" ? rand() * 200000 : rand() * 300); pick = rand()
            if (!(slot in ids)) op("alloc", ids[slot] = step, size, site)
            else if (pick < 0.2) op("realloc", ids[slot], size, site)
            else if (pick < 0.5) { op("alloc", step, size, site); op("free", ids[slot]); ids[slot] = step }
            else { op("free", ids[slot]); delete ids[slot] }
        }
    }' >game.csv
    printf '%s\n' 'trace = game.csv' '[route a]' 'site = s0' 'backend = arena' '[route b]' 'site = s1, s0' 'backend = pool' \
        '[route c]' 'site = s2' 'reserve = yes' '[route d]' 'site = s3' 'site = s1' 'backend = evac' '[route e]' 'site = s3' 'backend = fixed' \
        '[route f]' 'site = s2' 'backend = tlsf' 'reserve = yes' '[route g]' 'site = s*' 'backend = arena' 'reset = never' >game.ini
    quick game.ini
    all_match
    holds '[.cases[] | select(.needs_handles) | .label] == ["malloc+d", "malloc+all"]'
    holds '[.cases[] | select(.behind_lock) | .label] == ["malloc+b", "malloc+d", "malloc+e", "malloc+f", "malloc+all"]'
    holds '.scenarios.game.routes[2].saved_calls > 10'
}

@test "a recording's sites are found by function, line and wrapper, whatever their objects' traits" {
    record_game
    local line
    line=$(grep -n 'line of the vector' "$ROOT/tests/programs/routed_game.c" | cut -d: -f1)
    printf '%s\n' 'trace = game.trace' 'wrapper = take' '[route arena]' 'site = routed_game.c' 'backend = arena' \
        '[route pool]' 'site = *' 'backend = pool' '[route dense]' 'site = make_* at routed_game.c' 'backend = dense' \
        '[route reserve]' "site = routed_game.c:$line" 'reserve = yes' >game.ini
    quick game.ini
    all_match
    holds '.scenarios.game.routes[0] | .outliving == 0 and (.sites | map(.function) | unique == ["fill_vector", "make_aligned", "make_marked", "make_sparse", "make_zeroed"])'
    holds '.scenarios.game.routes[3] | .objects == 5 and .saved_calls == 70'
    # Of each 40 MiB block, two pages are written.
    holds 'every(.cases[]; .metrics.peak_rss_bytes < 8000000)'
}

@test "times are judged in a window of frames, or in a phase" {
    write_game 'first_frame = 5' 'last_frame = 8'
    heaptick run game.ini -b malloc --repeats 1 -o out
    holds '.scenarios.game | .warmup == 4 and .last_timed_tick == 8'
    holds ".cases[0].metrics.total_ns == $(column out/game/malloc.csv tick_ns | awk 'NR > 5 { sum += $1 } END { print sum }')"
    [ "$(column out/game/malloc.csv tick_ns | grep -c .)" = 9 ]
    [ "$(column out/game/malloc.csv rss_bytes | grep -c .)" = 22 ]
    rm -r out
    record_game
    refused 'no phase "bos" (did you mean "boss"?)' quick game.trace --set phase=bos
    refused 'give a phase or frames, not both' quick game.trace --set phase=boss --set last_frame=2
    refused 'game.ini:2: that leaves no tick to time, of the 21' quick game.ini --set last_frame=4
    quick game.trace -b malloc --set phase=boss
    holds '.scenarios.game | .warmup == 1 and .last_timed_tick == 3'
}

@test "sweeps, budgets, ab, compare, --resume and the report take routes" {
    write_game '[route labels]' 'site = draw_labels' 'backend = arena' '[budget]' 'peak_rss_bytes = 64MiB'
    heaptick run game.ini --repeats 1 -o out --vary route.labels.backend=arena,tlsf
    holds '[.scenarios[].routes[0].backend] == ["arena", "tlsf"] and (.cases | length) == 4'
    grep -q 'malloc+labels' out/report.html
    heaptick run game.ini --repeats 1 -o out --vary route.labels.backend=arena,tlsf --resume --no-report
    run -2 heaptick run game.ini --repeats 1 -o out --vary route.labels.backend=arena,tlsf --resume --set route.labels.site=fire
    run heaptick compare out out
    [[ $status = 0 && $output != *"not compar"* ]]
    run heaptick ab game.ini malloc malloc+labels --max-pairs 2
    [[ $output == *"new "*"malloc+labels"*"from 2 pairs"* ]]
    rm -r out
    run -1 quick game.ini --enforce --set backend.arena.block=1MiB --set budget.peak_footprint_bytes=1MiB -b malloc+labels
    holds '.cases[0].metrics.peak_footprint_bytes > 1048576'
}

@test "a route that cannot work is refused with its line and the cause" {
    route() {
        write_game '[route r]' "${@:2}"
        refused "$1" quick game.ini
    }
    route 'game.ini:4: no site of the trace matches "draw_lables" (did you mean "draw_labels"?)' 'site = fire' 'site = draw_lables' 'backend = pool'
    route 'game.ini:2: a route needs a site' 'backend = pool'
    route 'a route needs "backend = NAME", or "reserve = yes"' 'site = fire'
    route 'game.ini:4: unknown backend "pol" (did you mean "pool"?)' 'site = fire' 'backend = pol'
    route 'game.ini:5: reset: only an arena' 'site = fire' 'backend = pool' 'reset = frame'
    route 'a process has one malloc' 'site = fire' 'backend = jemalloc'
    route 'cannot be sized for "reserve"' 'site = fire' 'backend = fixed' 'reserve = yes'
    route 'is not "all"' 'site = fire' 'backend = pool' '[route all]'
    write_game '[route r]' 'site = fire' 'backend = arena' 'reset = frame'
    refused 'no route is called "x"' quick game.ini -b malloc+x
    refused 'pool is none' quick game.ini -b pool+r
    refused 'routes are for a program that holds pointers' quick game.ini --set references=handles
    refused 'no object takes this route' quick game.ini --set min_size=1KiB
    printf '[route r%s]\nsite = fire\nbackend = pool\n' 1 2 3 4 5 6 7 >>game.ini
    refused 'at most 7 routes' quick game.ini --set trace=/dev/null
    write_game '[route r]' 'site = fire' 'backend = arena' 'reset = frame'
    printf '%s\n' tick,op,id,size,site 0,alloc,a,8,fire >game.csv
    refused 'the trace has no frames' quick game.ini
    printf '%s\n' tick,op,id,size 0,alloc,a,8 >game.csv
    refused 'the trace has no call sites' quick game.ini
}

is_gone() {
    ! ps -o stat= -p "$1" | grep -v Z
}

@test "workers take turns, and one that is paused dies with heaptick" {
    awk 'BEGIN { print "tick,op,id,size,site"
        for (t = 0; t < 100; t++) print t ",alloc,a,4000000,temp\n" t ",free,a,," }' >game.csv
    printf '%s\n' 'trace = game.csv' '[route frame]' 'site = temp' 'backend = arena' >game.ini
    heaptick run game.ini --repeats 1000 --no-report -o out 3>&- &
    local parent=$! worker
    wait_until sh -c "pgrep -P $parent --runstates T >paused.txt"
    kill -KILL $parent
    for worker in $(nonempty <paused.txt); do
        wait_until is_gone "$worker"
    done
}
