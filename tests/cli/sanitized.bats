#!/usr/bin/env bats
# Each command once, with ASan in the worker too. Its malloc is ASan's, so none can be preloaded.
load common

PATH=$BUILD/sanitized:$PATH
STRATEGIES=malloc,fixed,pool,dense,append,zone,evac,arena,tlsf

@test "every workload runs on every strategy" {
    quick mixed-sizes event-log ecosystem levels -b $STRATEGIES --ticks 24 --set live=500 --set stay=5 \
        --set phase.die-off.at=10 --set table.eaten.capacity=500
    holds '(.cases | length) == 36 and all(.cases[]; .status == "ok")'
}

@test "a sweep is run in shards, merged, drawn, compared and exported" {
    local part
    for part in 1 2; do
        heaptick run birth-death -b pool,zone --ticks 5 --vary live=200,400 --repeats 2 --no-report \
            --shard $part/2 -o shard$part
    done
    heaptick merge shard1 shard2 -o out --no-report
    heaptick report out --format svg
    heaptick compare out out --markdown out.md --junit out.xml
    heaptick history out -o history --metric births
    for part in csv gbench github-action bencher chrome-trace; do
        heaptick export out --to $part -o "out.$part"
        [ -s "out.$part" ]
    done
}

@test "a program is recorded, summed up and replayed" {
    cc -D_GNU_SOURCE -I"$ROOT" -fno-builtin -pthread "$ROOT/tests/programs/subject.c" -ldl -o subject
    heaptick record -o calls -- ./subject calls
    heaptick record -o play -- ./subject play
    heaptick trace calls
    quick calls play -b $STRATEGIES
    holds '(.cases | length) == 18 and all(.cases[]; .status == "ok")'
}

@test "a program is profiled" {
    cc -g -I"$ROOT" -fno-builtin "$ROOT/tests/programs/profiled.c" -o game
    heaptick profile --no-report -o out --repeats 1 -b malloc -- ./game 50 leak spike </dev/null
    holds '.game.advice | map(.kind) - ["arena"] == ["growth", "spike"]' out/findings.json
}

@test "the other commands run, and bad input is refused" {
    heaptick list
    heaptick show zone
    heaptick check pool
    heaptick ab birth-death pool dense --ticks 5 --set live=200 --max-pairs 3
    heaptick micro -b zone --live 100 --benchmark_min_time=1ms
    refused 'unknown key "lvie"' quick --set lvie=5
}

@test "a report from a worker fails the test, whatever the command's exit code" {
    cat >overrun.c <<'END'
#include <stdlib.h>
#include <string.h>
void *ht_plugin_backend(void) { return memset(malloc(8), 0, 9); }
END
    cc -shared -fPIC -fno-builtin -w overrun.c -o overrun.so
    run -3 quick birth-death --ticks 2 -b ./overrun.so
    run -1 teardown
    [[ $output == *heap-buffer-overflow* ]]
    rm sanitizer-report.* "$BATS_TEST_TMPDIR.failed"
}
