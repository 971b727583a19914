#!/usr/bin/env bats
load common

@test "every backend agrees on ecosystem and levels, for several seeds" {
    local seed
    for seed in 1 2 3; do
        rm -rf out
        quick ecosystem levels --seed $seed --ticks 24 --set stay=5 --set live=2000 \
            --set table.eaten.capacity=500
        holds '(.cases | length >= 18) and all(.cases[]; .status == "ok" and .metrics.stale_lookups > 0)'
        jq -r '.scenarios[].checksum' out/run.json >>checksums
    done
    [ "$(sort -u checksums | wc -l)" = 6 ]
}

@test "zones that cannot be loaded together are refused, with the sums" {
    heaptick show levels >mine.ini
    printf '\n[load all]\nzones = village, beach, jungle\n' >>mine.ini
    refused "mine.ini:$(wc -l <mine.ini): [load all] needs 39424KiB, which is 6656KiB over the total of \
32MiB: common 4608KiB + coast 3584KiB + inland 3584KiB + village 9MiB + beach 8MiB + jungle 10MiB" \
        quick mine.ini
    refused 'unknown zone "jungel" (did you mean "jungle"?)' quick levels --set load.trail.zones=jungel
}

@test "a zone with room but not in one piece compacts at once, in that tick" {
    run -0 quick levels -b zone:budget=0:as=zone,append --ticks 60 --set turnover=0
    [ "$(column out/levels/zone.csv moved_bytes | awk '$1 > 0 { print NR - 1 }')" = 50 ]
    [[ $output == *"Within the budget: zone"* ]]
}

@test "one command compares the textbook design with its two mistakes" {
    run -0 quick design-textbook design-append-creatures design-recycled-logs --ticks 300 \
        --set live=2000 --set table.eaten.capacity=5000
    [[ $output == *"side by side"* ]]
    holds '[.cases[].label] == ["pool+append", "append+pool", "pool"]'
    holds '.cases as [$good, $grows, $forgets] | $good.checksum == $grows.checksum
        and $grows.metrics.final_hole_bytes > 2 * $good.metrics.final_hole_bytes
        and $good.metrics.history_misses == 0 and $forgets.metrics.history_misses > 1000'
}

@test "a pinned table keeps its backend, and a second malloc is refused" {
    refused "a process has one malloc" quick ecosystem -b mimalloc --set table.food.backend=jemalloc
    quick ecosystem -b pool,dense --ticks 10 --set table.food.backend=jemalloc
    holds 'all(.cases[]; .status == "ok" and (.exact | not) and .malloc_library == "libjemalloc.so.2")'
}

@test "a backend that outgrows --max-memory ends there, and keeps its series" {
    quick shift-w3 -b append,zone --max-memory 16MiB --ticks 60 --set table.entities.capacity_bytes=2MiB
    holds '.cases[0] | .status == "over-memory" and .rows == .tick + 1 and .tick > 10 and .tick < 30'
    holds '.cases[0].metrics.final_rss_bytes > 16 * 1048576 and .cases[1].status == "ok"'
}

@test "the size shifts and the cache allocate what they say" {
    quick shift-w7 -b pool
    holds '.cases[0].metrics | (.born_bytes / 67108864 | . > 9.95 and . < 10.05)
        and .peak_live_bytes <= 67108864'
    rm -r out
    quick cache-shift -b pool --set lookups=0
    holds '.cases[0].metrics | .births == 870000 and .peak_live_bytes <= 104857600'
}

# A sleep lasts at least as long as asked, so this holds however slow the machine is.
@test "a paced memory pass gives jemalloc the time to release memory" {
    printf 'size = 64KiB\nlive = 1000\nticks = 100\n[phase wipe]\nat = 2\nkill = 100%%\n' >big.ini
    quick big.ini -b jemalloc:decay=100ms --set pace=100Hz
    holds '.scenarios[].settings.pace == "10ms"'
    holds '.cases[0].metrics | .final_rss_bytes < .peak_rss_bytes / 2'
}
