#!/usr/bin/env bats
load common

@test "each worker names the malloc that served it, under hyperfine too" {
    quick birth-death --ticks 5 -b malloc,jemalloc:decay=0,mimalloc,tcmalloc,pool --with hyperfine
    holds '[.cases[].malloc_library | split(".")[0]]
        == ["libc", "libjemalloc", "libmimalloc", "libtcmalloc_minimal", "libc"]'
    holds 'all(.cases[]; .status == "ok" and .hyperfine.median_ns > 0)'
}

@test "any malloc can be preloaded, from any path, and what it cannot tell is unknown" {
    mkdir "a b,c:d"
    cp "$FIXTURES/bump_malloc.so" "a b,c:d/"
    quick birth-death --ticks 20 -b "malloc:lib=a b,c:d/bump_malloc.so,pool" --with hyperfine
    holds '.cases[0] | .status == "ok" and .malloc_library == "bump_malloc.so"'
    holds '.cases[0].metrics | unknown("peak_footprint_bytes") and unknown("mean_fragmentation")
        and .final_rss_bytes > 32000 * 48'
}

@test "a library that is missing, or is not the malloc asked for, is refused" {
    refused "No such file" quick -b malloc:lib=./none.so
    refused "does not define malloc" quick -b "malloc:lib=$FIXTURES/slow.so"
    refused "which is not jemalloc" quick -b "jemalloc:lib=$FIXTURES/bump_malloc.so"
    refused "trim" quick -b "malloc:lib=$FIXTURES/bump_malloc.so:trim=5"
}

@test "the caller's preload and tuning do not reach the workers, and get a warning" {
    LD_PRELOAD=libjemalloc.so.2 MALLOC_CONF=dirty_decay_ms:0 quick birth-death --ticks 5 -b malloc
    holds '.cases[0].malloc_library == "libc.so.6"'
    holds '[.warnings[] | select(test("^(LD_PRELOAD|MALLOC_CONF)"))] | length == 2'
}

write_die_off() {
    printf '%s\n' 'ticks = 80' 'live = 60000' 'size = 256' 'births = 10' 'deaths = 10' \
        'victims = oldest' '[phase die]' 'at = 5' 'kill = 99.9%' >quiet.ini
}

@test "conf takes each malloc's own spelling, in a list of backends" {
    local list=jemalloc:conf=narenas:1,tcache:false:trim=5,pool
    list+=,malloc:conf=glibc.malloc.top_pad=0:glibc.malloc.mxfast=0:as=tuned
    list+=",mimalloc:conf='MIMALLOC_EAGER_COMMIT=0 show_errors=1',malloc:conf=MALLOC_ARENA_MAX=1"
    list+=",tcmalloc:conf=release_rate=2.5+aggressive_decommit=true;heap_limit_mb=900"
    quick birth-death --ticks 5 -b "$list" --with hyperfine
    holds '[.cases[] | .status == "ok" and .hyperfine.median_ns > 0] == [range(6) | true]'
    holds '.cases[0].options | .conf == "narenas:1,tcache:false" and .trim == "5"'
    holds '.cases[2].label == "tuned"'
    heaptick check jemalloc:conf=MALLOC_CONF=narenas:1,tcache:false
    heaptick micro -b jemalloc:conf=narenas:1,tcache:false --live 100 --benchmark_filter=spawn \
        --benchmark_min_time=1ms
}

@test "options bring each malloc under 1 MiB after a die-off, from flags and from files" {
    write_die_off
    printf '%s\n' '[backend tcmalloc]' 'conf = TCMALLOC_AGGRESSIVE_DECOMMIT=1' >>quiet.ini
    local delay=purge_delay
    heaptick check mimalloc:conf=$delay=0 || delay=decommit_delay
    quick quiet.ini --set pace=60Hz --set backend.mimalloc.conf=$delay=0 \
        -b mimalloc,jemalloc:decay=100ms,jemalloc:conf=dirty_decay_ms:0,tcmalloc,jemalloc
    holds '[.cases[].metrics.final_rss_bytes / 1048576] | (.[:3] | max) < 1 and .[3] < 4 and .[4] > 10'
}

@test "glibc's tunables reach the worker" {
    quick birth-death --ticks 3 --set size=4096 --set live=500 -b malloc,malloc:conf=mmap_threshold=0+top_pad=0
    holds '[.cases[].metrics.final_rss_bytes] | .[1] > 1.5 * .[0]'
}

@test "a setting that the malloc does not know, or a bad value, is refused" {
    refused 'did you mean "top_pad"' quick -b malloc:conf=top_pod=1
    refused 'whole number' quick -b malloc:conf=top_pad=5x
    refused 'max: 255' quick -b malloc:conf=perturb=999
    refused 'narena:1' quick -b jemalloc:conf=narena:1
    refused 'tcache:maybe' quick -b jemalloc:conf=tcache:maybe
    refused 'set twice' quick -b jemalloc:decay=1s:conf=dirty_decay_ms:5
    refused 'did you mean "eager_commit"' quick -b mimalloc:conf=eager_comit=1
    refused 'not "soon"' quick -b mimalloc:conf=eager_commit=soon
    refused 'did you mean "TCMALLOC_RELEASE_RATE"' quick -b tcmalloc:conf=release_rat=1
    refused 'true or false' quick -b tcmalloc:conf=aggressive_decommit=on
    refused 'expected NAME=VALUE' quick -b jemalloc:conf=narenas
    refused 'loader' quick -b "malloc:lib=$FIXTURES/bump_malloc.so:conf=LD_PRELOAD=x"
}

@test "an option that has no effect says so" {
    write_die_off
    run -0 quick quiet.ini -b mimalloc:trim=5,malloc:trim=5,jemalloc:trim=5,tcmalloc:trim=5 \
        -b jemalloc:decay=100ms:background_thread=off,malloc:conf=mxfast=999+hugetlb=1 \
        -b jemalloc:conf=tcache_nslots_small_max:99999
    [[ $output == *"mimalloc:trim=5: trim has no effect"* ]] ||
        holds '.cases[0].metrics.final_rss_bytes < 1048576'
    [[ $output != *" malloc:trim=5: trim"* && $output != *[ec]"malloc:trim=5: trim"* ]]
    [[ $output == *"only allocations drive it"* && $output == *"try --set pace"* ]]
    [[ $output == *"mxfast has no effect"* && $output == *"hugetlb has no effect"* ]]
    [[ $output == *"99999 has no effect as given"* ]]
    holds 'any(.warnings[]; test("mxfast has no effect"))'
}

@test "huge pages are off before main, so jemalloc's RSS covers its live bytes" {
    # heaptick finds its worker beside itself, so a copy can be given one that adds the fixture.
    cp "$PROGRAMS/heaptick" .
    cat >heaptick-worker <<END
#!/bin/sh
LD_PRELOAD="$FIXTURES/huge_pages.so \$LD_PRELOAD" exec "$PROGRAMS/heaptick-worker" "\$@"
END
    chmod +x heaptick-worker
    ./heaptick run birth-death --ticks 20 --repeats 1 --no-report -o out -b jemalloc
    holds '.cases[0] | .status == "ok" and .metrics.peak_rss_bytes >= .metrics.peak_live_bytes'
}

@test "huge_pages is for timing passes only, and conf stays text under hyperfine" {
    local log="it's \$(a) {b}.log"
    cc -shared -o both.so "$BUILD"/obj/tests/fixtures/{bump_malloc,huge_pages}.o
    local backend="malloc:lib=both.so:conf=HUGE_PAGES_LOG=\"$PWD/$log\":as=logged"
    quick birth-death --ticks 5 -b "$backend" --with hyperfine
    [ "$(sort -u "$log")" = off ]
    rm -r out "$log"
    quick birth-death --ticks 5 -b "$backend" --with hyperfine --set huge_pages=on
    [ "$(grep -c on "$log")" = 4 ] # the timing pass, and hyperfine's three
    [ "$(grep -c off "$log")" -ge 2 ] # the probe and the memory pass
}

@test "tcmalloc's peak does not depend on where its heap happens to lie" {
    setarch -R true || skip "this system does not let a process turn off random addresses"
    printf '%s\n' 'ticks = 1' 'live = 100k' 'size = 4KiB' 'births = 0' 'deaths = 0' >big.ini
    for _ in 1 2 3 4 5 6; do
        rm -rf out
        quick big.ini -b tcmalloc
        jq -e '.cases[0].metrics.peak_rss_bytes' out/run.json >>peaks
    done
    [ $(($(sort -n peaks | tail -1) - $(sort -n peaks | head -1))) -lt 1000000 ]
}
