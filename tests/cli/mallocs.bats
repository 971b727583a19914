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
    holds '.cases[0].metrics | .peak_footprint_bytes == null and .mean_fragmentation == null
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
