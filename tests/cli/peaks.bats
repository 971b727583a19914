#!/usr/bin/env bats
# Peaks are high-water marks, all of a backend's memory counts, and shutdown is not a frame.
load common

MIB=1048576

leaky_scenario() {
    printf '%s\n' workload=churn ticks=20 live=2000 size=1KiB births=1000 deaths=1000 >leak.ini
}

# Prints the largest RSS, in bytes, that the kernel saw in the command or any of its descendants.
largest_process() {
    python3 -c 'import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=sys.stderr)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)' "$@"
}

@test "scratch memory that lives inside a tick breaks the budget" {
    printf '%s\n' tick,op,id,size 0,alloc,level,65536 1,alloc,keep,16 2,alloc,scratch,67108864 \
        2,free,scratch, 3,alloc,more,16 >scratch.csv
    printf '%s\n' 'trace = scratch.csv' '[budget]' 'peak_rss_bytes = 8MiB' >scratch.ini
    run -1 quick scratch.ini --enforce
    [[ $output == *"at tick 2"* ]]
    holds "(.cases | length) >= 10 and all(.cases[].metrics;
        .peak_live_bytes == 64 * $MIB + 65552 and .peak_rss_bytes > 64 * $MIB and
        .peak_rss_bytes < 70 * $MIB and (unknown(\"peak_footprint_bytes\") or .peak_footprint_bytes >= .peak_live_bytes))"
    [ "$(column out/scratch/malloc.csv peak_live_bytes | paste -s)" = $'65536\t65552\t67174416\t65568' ]
    [ "$(column out/scratch/malloc.csv rss_bytes | sort -n | tail -1)" -lt $MIB ]
}

@test "many small objects that live inside a tick count to the byte" {
    awk 'BEGIN { print "tick,op,id,size"; print "0,alloc,level,100"; print "1,alloc,x,1"
        for (i = 0; i < 300; i++) print "2,alloc," i ",1000"
        for (i = 299; i >= 0; i--) print "2,free," i "," }' >small.csv
    quick small.csv -b malloc,zone,dense
    holds '(.cases | length) == 3 and all(.cases[].metrics; .peak_live_bytes == 300101 and
        .peak_footprint_bytes >= 300101 and .peak_rss_bytes >= 280000)'
}

@test "a model's peak counts what a table held before it was cleared within the tick" {
    printf '%s\n' workload=churn ticks=3 live=10 size=1KiB births=5000 deaths=0 \
        '[table entities]' capacity=4000 on_full=snapshot >burst.ini
    quick burst.ini -b malloc,zone
    holds '(.cases | length) == 2 and all(.cases[].metrics; .peak_live_bytes == 4096000 and
        .peak_rss_bytes > 4000000 and .peak_footprint_bytes >= 4096000)'
}

@test "memory that comes and goes inside one call is in the peak" {
    leaky_scenario
    quick leak.ini --ticks 3 -b "$FIXTURES/hidden.so:spike=3500:as=hidden"
    holds ".cases[0].metrics | .peak_rss_bytes > 50 * $MIB and .peak_rss_bytes < 54 * $MIB and
        .final_rss_bytes < 6 * $MIB"
    [ "$(column out/leak/hidden.csv peak_rss_bytes | awk '$1 > 1e7 { print NR - 1 }')" = 2 ]
}

@test "glibc's footprint is seen in every tick, and a peak of holes that was not seen is unknown" {
    awk 'BEGIN { print "tick,op,id,size"
        for (i = 0; i < 200000; i++) print "0,alloc,s" i ",48"
        for (i = 0; i < 200000; i += 2) print "1,free,s" i ","
        for (t = 2; t <= 500; t++) {
            print t ",alloc,k" t ",16"
            if (t == 450) print t ",alloc,big,52428800"
            if (t == 451) print t ",free,big,"
            if (t == 470) for (i = 0; i < 700; i++) print t ",alloc,m" i ",100000"
            if (t == 471) for (i = 0; i < 700; i++) print t ",free,m" i ","
        } }' >skips.csv
    printf '%s\n' 'trace = skips.csv' '[budget]' 'peak_hole_bytes = 1GiB' >skips.ini
    run -3 quick skips.ini -b malloc --enforce
    holds '.cases[0].metrics | unknown("peak_hole_bytes") and .final_hole_bytes > 0 and
        .peak_footprint_bytes > .peak_live_bytes and .peak_footprint_bytes < 1.05 * .peak_rss_bytes'
    [ "$(column out/skips/malloc.csv footprint_bytes | grep -c .)" = 501 ]
    [ "$(column out/skips/malloc.csv footprint_bytes | sed -n 451p)" -gt $((62 * MIB)) ]
}

@test "shared memory, mapped files and what a plug-in takes as it loads all count" {
    leaky_scenario
    cc -shared -fPIC -D_GNU_SOURCE -DEARLY_BYTES=$((32 * MIB)) -I"$ROOT" \
        "$ROOT/tests/fixtures/hidden.c" -o early.so
    quick leak.ini -b "$FIXTURES/hidden.so,$FIXTURES/hidden.so:in=file:as=file,./early.so:as=early"
    holds "[.cases[].metrics.peak_rss_bytes / $MIB] as [\$shared, \$file, \$early] |
        \$shared > 21.4 and \$shared < 22 and \$file > 21.4 and \$file < 26 and
        \$early > 53.4 and \$early < 54.5"
}

@test "a case whose RSS cannot hold its objects is reported and has no times" {
    leaky_scenario
    run -3 quick leak.ini -b "pool,$FIXTURES/hidden.so:in=paged-out"
    [[ $output == *"cannot hold the 1.95 MiB that were written"* ]]
    holds '[.cases[].status] == ["ok", "diverged"] and (.cases[1].metrics | unknown("total_ns"))'
}

@test "--max-memory bounds every process, whoever would take the memory" {
    printf '%s\n' workload=churn ticks=3 live=1M size=1KiB births=10 deaths=10 >objects.ini
    printf '%s\n' workload=churn ticks=3 live=50M size=8 births=10 deaths=10 >records.ini
    printf '%s\n' tick,op,id,size 0,alloc,a,1 1,alloc,b,1073741824 1,free,b, 2,free,a, >one.csv
    for scenario in objects.ini records.ini one.csv; do
        rm -rf out
        bytes=$(largest_process heaptick run $scenario --repeats 1 --no-report -o out -b pool --max-memory 64MiB)
        [ "$bytes" -lt $((130 * MIB)) ]
        holds '[.cases[].status] == ["over-memory"]'
    done
    holds '.cases[0].tick == 1'
}

@test "shutdown is timed apart from the frames, and a replay is aligned as malloc is" {
    awk 'BEGIN { print "tick,op,id,size"
        for (i = 0; i < 1000; i++) print "0,alloc,s" i ",24"
        for (t = 1; t <= 9; t++) print t ",alloc,k" t ",24"
        for (i = 0; i < 1000; i++) print "10,free,s" i "," }' >quits.csv
    quick quits.csv -b pool
    frames=$(column out/quits/pool.csv tick_ns | sed 1d)
    [ "$(grep -c . <<<"$frames")" = 9 ]
    holds ".cases[0].metrics | .tick_max_ns == $(sort -n <<<"$frames" | tail -1) and .startup_ns > 0 and
        .shutdown_ns == $(column out/quits/pool.csv shutdown_ns | tail -1) and .shutdown_ns > 0"
    [ "$(column out/quits/pool.csv padding_bytes | head -1)" = 8000 ]
}

@test "a timing pass is paced as the memory pass is" {
    leaky_scenario
    quick leak.ini -b pool --set pace=20ms
    holds '.cases[0].passes[0].pass_ns >= 400e6'
}
