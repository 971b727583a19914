#!/usr/bin/env bats
# What the strategies promise, seen through the command.
load common

@test "a buffer that grows by realloc is copied a few times at most, and the copies are counted" {
    awk 'BEGIN { print "tick,op,id,size"; print "0,alloc,buffer,4096"
        for (step = 2; step <= 4096; step++) {
            print int(step / 64) ",realloc,buffer," step * 4096
            print int(step / 64) ",alloc,other" step ",100" } }' >growing.csv
    quick growing.csv -b fixed,pool,dense,append,zone,evac,tlsf
    holds '(.cases | length) == 7 and all(.cases[]; .status == "ok"
        and .metrics.moved_bytes > 0 and .metrics.moved_bytes < 8 * 16777216)'
}

@test "pools for every size class fit in 512 MiB of address space" {
    skip_if_sanitized "ASan reserves terabytes of address space"
    awk 'BEGIN { print "tick,op,id,size"
        for (size = 8; size <= 262144; size += int(size / 8)) print "1,alloc," size "," size }' >sizes.csv
    ulimit -v $((512 * 1024))
    quick sizes.csv -b pool
    holds '.cases[0].status == "ok"'
}

@test "tlsf in a buffer holds just that buffer, and ends as full in one too small" {
    run quick mixed-steady --ticks 20 --set warmup=0 --set live=2000 --set births=20 --set deaths=20 \
        -b tlsf:buffer=1MiB,tlsf:buffer=256KiB
    holds '[.cases[].status] == ["ok", "full"] and
        (.cases[0].metrics.peak_footprint_bytes | . > 1048576 and . < 1048576 + 65536)'
}
