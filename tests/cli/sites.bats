#!/usr/bin/env bats
load common
load record

SOURCE=$ROOT/tests/programs/sites.cc

setup_file() {
    export GAME=$BATS_FILE_TMPDIR/game
    c++ -O2 -g -I"$ROOT" -pthread -Wl,--build-id "$SOURCE" -ldl -o "$GAME"
}

sum_up() {
    heaptick trace --json "$@" >summary.json
}

sites() {
    heaptick trace --json "$@" | jq -c '[.sites[] | [.function, .allocations, .reallocs, .bytes,
        .same_tick_frees, .live_bytes_at_end]]'
}

# has_site NAME ALLOCATIONS expects a site on the line of sites.cc that has the name as its comment.
has_site() {
    holds "[.sites[] | select(.function | test(\"(^|::)$1\$\")) | [(.file | endswith(\"sites.cc\")), .line, .allocations]] ==
        [[true, $(grep -n "// $1\$" "$SOURCE" | cut -d: -f1), $2]]" summary.json
}

@test "heaptrack's files give sites, raw or interpreted, and say when they hide threads" {
    heaptrack -o cooked "$GAME"
    heaptrack --raw -o raw "$GAME"
    for file in cooked.* raw.*; do
        sum_up "$file"
        has_site draw 300
        has_site spawn 10
        holds '[.threads, .cross_thread_frees, .hides_threads] == [null, null, false]' summary.json
    done
    SECOND_THREAD=1 heaptrack -o two-cooked "$GAME"
    SECOND_THREAD=1 heaptrack --raw -o two-raw "$GAME"
    for file in two-*; do
        sum_up "$file"
        has_site draw 301
        holds '[.threads, .hides_threads] == [null, true]' summary.json
    done
}

@test "a program that was rebuilt after heaptrack ran gives offsets, and no names" {
    cp "$GAME" game
    heaptrack --raw -o raw ./game
    touch -d '1 hour ago' raw.*
    sum_up raw.*
    holds '.sites[0] | (.function | test("^game\\+0x")) and [.allocations, .file] == [300, null]' summary.json
}

@test "heaptrack's lines about stacks cost only names when they make no sense" {
    printf '%s\n' 'v 10400 3' 's 7 my game' 's 9 load(int)' 's' 'i 1 1 2' 'i zz 99 99 99' 'i' 't 1 0' 't 9 1' 't 1 77' \
        'm' 'a 10 1' 'a 10 2' 'a 10 3' 'a 10 99' '+ 0' '+ 1' '+ 2' '+ 3' >cooked
    [ "$(sites cooked)" = '[["load",2,0,32,null,32]]' ]
    heaptick trace cooked | grep -x 'Allocations with no known site: 2.'
}

@test "mtrace's callers are sites" {
    printf '%s\n' '= Start' '@ ./my game:(_ZN3Hud4drawEv+1a)[0x11] + 0xa0 0x10' '@ ./my game:[0x2f] + 0xb0 0x8' \
        '@ ./my game:(_ZN3Hud4drawEv+1a)[0x11] < 0xa0' '@ ./my game:(_ZN3Hud4drawEv+1a)[0x11] > 0xc0 0x40' \
        '@ [0x7] + 0xd0 0x1' '@ x + 0xe0 0x1' '+ 0xf0 0x1' '@ ./my game:[0x99] - 0xb0' >log
    [ "$(sites log)" = '[["Hud::draw",1,1,64,null,64],["my game+0x2f",1,0,8,null,0],["0x7",1,0,1,null,1]]' ]
    printf '%s\n' '#include <mcheck.h>' '#include <stdlib.h>' 'void *kept;' 'int main(void) {' 'mtrace();' \
        'kept = malloc(5);' '}' >traced.c
    for flag in -pie -no-pie; do
        cc -g "$flag" traced.c -o traced
        MALLOC_TRACE=real LD_PRELOAD=libc_malloc_debug.so.0 ./traced
        sum_up real
        holds '[.threads, (.sites[] | .function, .line)] == [null, "main", 6]' summary.json
    done
}

@test "an event CSV may name threads and sites" {
    printf '%s\n' 'Site;Tick;op;id;size; THREAD' 'load;0;alloc;w;100;main' '"draw (hud; 2)";1;alloc;a;10;job 1' \
        ';1;free;a;;main' '"draw (hud; 2)";1;alloc;b;20;job 1' 'grow;2;realloc;w;150;main' ';2;free;b;;Job 1' \
        ';3;alloc;c;1;' >e.csv
    [ "$(sites e.csv)" = '[["draw (hud; 2)",2,0,30,1,0],["load",1,0,100,0,0],["grow",0,1,50,0,150]]' ]
    sum_up e.csv
    holds '[.threads, .cross_thread_frees, .oddities.unknown_threads] == [2, 1, 1]' summary.json
    sum_up "$ROOT/tests/samples/traces/events.csv"
    holds '[.threads, .cross_thread_frees, .sites] == [1, 0, []]' summary.json
    printf '%s\n' tick,op,id,size,thread 0,alloc,a,1,1.40737E+14 >rounded.csv
    refused 'rounded.csv:2: thread: a spreadsheet has rounded' heaptick trace rounded.csv
    printf '%s\n' tick,op,id,size,site,Site 0,alloc,a,1,f,g >twice.csv
    refused 'two columns are called "site"' heaptick trace twice.csv
}

@test "a lifetime CSV may name threads and sites, and sites stay out of a run" {
    printf '%s\n' id,lower,upper,size,thread,site a,0,2,10,1,f b,1,3,20,2,g c,1,2,30,2,g >l.csv
    [ "$(sites l.csv)" = '[["g",2,0,50,0,0],["f",1,0,10,0,0]]' ]
    sum_up l.csv
    holds '[.threads, .cross_thread_frees] == [2, 0]' summary.json
    quick l.csv -b malloc
    holds '.scenarios.l.trace | .threads == 2 and (has("sites") | not)'
}

@test "a site's name stays text" {
    printf 'tick,op,id,size,site\n0,alloc,a,1,"%%s%%n \033[2J""<b>\\"\n0,alloc,b,1,%s\n' "$(printf 'é%.0s' {1..2000})" >e.csv
    sum_up e.csv
    holds '.sites[0].function == "%s%n ?[2J\"<b>\\"' summary.json
    heaptick trace e.csv >text
    grep -F '%s%n ?[2J"<b>' text
    iconv -f UTF-8 -t UTF-8 text | grep -F 'éé...'
}

@test "a recording of optimised C++ names its sites, past the standard library and wrappers" {
    cp "$GAME" game
    heaptick record -o game.trace -- ./game
    rm game
    sum_up game.trace
    has_site draw 300
    has_site spawn 10
    has_site take_memory 10
    holds '.sites[0] | [.function, .bytes, .same_tick_frees, .live_bytes_at_end] == ["game::Hud::draw", 30000, 300, 0]
        and any(.stack[]; .function == "main")' summary.json
    holds '([.sites[].allocations] | add) == .allocations and .threads == 1' summary.json
    sum_up --wrapper 'take_*' game.trace
    has_site load 10
    heaptick record --wrapper take_memory -o wrapped.trace -- "$GAME"
    sum_up wrapped.trace
    has_site load 10
    heaptick trace game.trace | grep -E '^ +300 .* game::Hud::draw \(sites.cc:[0-9]+\)$'
}

@test "trace, profile and routes name the same sites behind a program's own wrapper" {
    build_program wrapped game -O0 -g
    heaptick record -o game.trace -- ./game
    sum_up game.trace
    holds '.inferred_wrappers == ["engine_alloc"] and
        [.sites[0, 1] | .function, .allocations] == ["draw_labels", 600, "find_path", 20]' summary.json
    heaptick profile --no-report --quick -o profiled game.trace
    local traced
    traced=$(jq -c '[.sites[] | [.function, (.line // 0), .allocations, .bytes]] | sort' summary.json)
    holds ".inferred_wrappers == [\"engine_alloc\"] and
        ([.sites[] | [.place.function, (.place.line // 0), .total_allocations, .total_bytes]] | sort) == $traced" profiled/profile.json
    printf '%s\n' 'trace = game.trace' '[route caller]' 'site = find_path' 'backend = pool' \
        '[route wrapper]' 'site = engine_alloc' 'backend = arena' >game.ini
    quick game.ini
    holds '[.scenarios.game.routes[] | [.objects, [.sites[].function]]] ==
        [[20, ["find_path"]], [620, ["draw_labels", "find_path"]]]'
}

@test "a stripped program gives offsets, unless a debug file of the same build lies beside it" {
    objcopy --only-keep-debug "$GAME" game.debug
    objcopy --strip-all --add-gnu-debuglink game.debug "$GAME" game
    heaptick record -o game.trace -- ./game
    sum_up game.trace
    has_site draw 300
    c++ -g -I"$ROOT" -pthread -Wl,--build-id "$SOURCE" -ldl -o game.debug
    heaptick record -o game.trace -- ./game
    sum_up game.trace
    holds '.sites[0] | (.function | test("^game\\+0x")) and [.allocations, .line] == [300, null]' summary.json
    addr2line -fiC -e "$GAME" "$(printf %x "$(jq '.sites[0].offset - 1' summary.json)")" | grep Hud::draw
}

@test "in a stripped program, a container that many places call is looked through" {
    {
        echo '#include <stdlib.h>'
        echo 'void *volatile kept; volatile int wanted;'
        echo '__attribute__((noinline)) void make_text(void) { kept = malloc(24); free(kept); kept = 0; }'
        for number in {0..11}; do
            echo "__attribute__((noinline)) void draw$number(void) { make_text(); wanted += $number * !kept; }"
        done
        echo 'int main(void) { for (int turn = 0; turn < 500; turn++) draw0(); }'
    } >texts.c
    cc -O1 -g texts.c -o named
    strip -o texts named
    heaptick record -o texts.trace -- ./texts
    sum_up texts.trace
    holds '.sites[0] | [.allocations, .line] == [500, null]' summary.json
    [ "$(addr2line -f -e named "$(printf %x "$(jq '.sites[0].offset - 1' summary.json)")" | head -1)" = draw0 ]
}
