#!/usr/bin/env bats
# Each limit: at it, past it, and at ten times the usual size.
# These mostly wait.
load common
load programs

# tables COUNT FIELDS
tables() {
    local table
    echo 'ticks = 3'
    for ((table = 0; table < $1; table++)); do
        printf '[table t%d]\nlive = 50\nbirths = 5\ndeaths = 5\nfields = %s\n' $table "$(seq -s, -f 'f%g 4' "$2")"
    done
}

@test "128 tables of 16 fields run, and one more of either is refused" {
    tables 129 1 >s.ini
    refused 128 quick s.ini
    tables 1 17 >s.ini
    refused 16 quick s.ini
    tables 128 16 >s.ini
    quick s.ini -b malloc,dense --set layout=columns
    holds '[.cases[] | .status, .metrics.births] == ["ok", 8320, "ok", 8320]'
}

@test "a model runs on its most threads, and more are refused" {
    refused threads quick jobs --set threads=257
    quick jobs --set threads=64 --ticks 4 -b malloc,arena
    holds '[.cases[].status] == ["ok", "ok"]'
}

@test "a trace keeps 256 threads apart, and says when it merges more" {
    { echo tick,op,id,size,thread && seq 256 | sed 's/.*/1,alloc,&,8,t&/'; } >t.csv
    quick t.csv -b malloc
    holds '.cases[0].status == "ok" and (.scenarios.t.trace | .threads == 256 and .oddities.merged_threads == 0)'
    echo 2,alloc,last,8,another >>t.csv
    heaptick trace t.csv | grep 'merged_threads'
}

@test "a profile counts each of 50,000 sites" {
    awk 'BEGIN { print "tick,op,id,size,site"
        for (n = 0; n < 50000; n++) printf "%d,alloc,%d,8,f%d\n%d,free,%d,,\n", n / 500, n, n, n / 500, n }' >t.csv
    heaptick profile --quick --no-report -o out t.csv
    holds '.sites | length == 50000' out/profile.json
}

@test "a stack of 5,000 calls keeps its innermost 32" {
    cc -g -fno-builtin -x c - -o deep <<'END'
#include <stdlib.h>
void *descend(int depth) { return depth ? descend(depth - 1) : malloc(8); }
int main(void) { return !descend(5000); }
END
    heaptick record -o t.trace -- ./deep
    heaptick trace --json t.trace >summary.json
    holds '.sites[0] | .function == "descend" and (.stack | length) == 32' summary.json
}

@test "a program of 100,000 frames is measured whole, and more than the most ticks are refused" {
    compile game game
    refused ticks quick --ticks 10000001 -- ./game 1
    once -- ./game 100000
    holds '.scenarios.game.program.frames == 100000'
}
