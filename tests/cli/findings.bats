#!/usr/bin/env bats
load common

@test "on long-run, append keeps every tombstone and pool has none; RSS follows the footprint" {
    quick long-run -b append,pool --set update=no --set lookups=0
    holds '.cases[0].metrics | .final_hole_bytes == 32000000 and .final_live_bytes == 3200000'
    holds '.cases[1].metrics | .peak_hole_bytes == 0'
    [ "$(column out/long-run/pool.csv footprint_bytes | tail -n +3 | nonempty | sort -u | wc -l)" = 1 ]
    holds 'all(.cases[].metrics; (.final_rss_bytes - .final_footprint_bytes | fabs)
        <= 0.1 * .final_footprint_bytes + 262144)'
}

@test "after a die-off zone gives memory back, and the C library's malloc keeps it" {
    quick mixed-sizes -b malloc,zone,malloc:trim=10
    holds '[.cases[].metrics | .final_rss_bytes / .peak_rss_bytes] as [$malloc, $zone, $trimmed]
        | $malloc > 0.9 and $zone < 0.35 and $trimmed < $malloc'
}

@test "zone never moves more in a tick than its budget and one object" {
    quick mixed-sizes -b zone:budget=64KiB:as=zone
    local most
    most=$(column out/mixed-sizes/zone.csv moved_bytes | sort -n | tail -1)
    [ "$most" -ge 60000 ]
    [ "$most" -le $((65536 + 16384 + 8)) ]
}

@test "logs that snapshot keep their history, and logs that recycle lose it" {
    quick event-log event-log-recycled -b append
    holds '.cases[0].metrics | .history_misses == 0 and .snapshots == 7 and .io_ns > 0'
    holds '.cases[1].metrics | .history_misses > 5000 and .evicted == 350000'
}

@test "the accounting adds up in every tick, and so do the phases and the counts" {
    heaptick run mixed-sizes --set live=3000 --repeats 3 --no-report -o out
    for file in out/mixed-sizes/*.csv; do
        awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) c[$i] = i; next }
            $c["footprint_bytes"] != "" && $c["footprint_bytes"] != $c["live_bytes"] + \
                $c["padding_bytes"] + $c["metadata_bytes"] + $c["hole_bytes"] + $c["spare_bytes"] ||
            $c["tick_ns"] != $c["update_ns"] + $c["lookup_ns"] + $c["death_ns"] + $c["birth_ns"] + \
                $c["maintain_ns"] ||
            $c["live"] != live + $c["births"] - $c["deaths"] { print FILENAME, NR; exit 1 }
            { live = $c["live"] } END { exit NR != 602 }' "$file"
    done
    [ "$(column out/mixed-sizes/zone.csv footprint_bytes | grep -c .)" = 601 ]
    holds 'all(.cases[] | select(.label != "mimalloc" or (.malloc_version | test("^3[.][01][.]") | not));
        .metrics.final_fragmentation >= 0)'
}

@test "the harness's own memory is not in the RSS" {
    quick long-run --set live=0 --set births=0 --ticks 20000
    holds 'all(.cases[]; .metrics.peak_rss_bytes < 65536)'
}

@test "fixed ends as full at a stated capacity, which is a finding and no failure" {
    quick birth-death -b fixed,pool --ticks 50 --set table.entities.capacity=21000
    holds '.cases[0] | .status == "full" and .tick == 11 and .rows == 11'
    holds '.cases[1] | .status == "ok" and .metrics.growths == 1'
}

# The slowed backend does a hundred times the work, so no noise can hide it.
@test "run and hyperfine both show a backend that was slowed on purpose" {
    run -0 heaptick run birth-death -b "pool,$FIXTURES/slow.so:spins=10000" --ticks 10 --repeats 3 \
        --with hyperfine --no-report -o out
    holds '.cases[1].metrics.alloc_ns > 3 * .cases[0].metrics.alloc_ns'
    holds '.cases[1].hyperfine.median_ns > .cases[0].hyperfine.median_ns'
    [[ $output == *"hyperfine / pass"* ]]
}

@test "--repeats is exact, and only memory that can vary is measured again" {
    heaptick run birth-death -b malloc,pool --ticks 10 --repeats 7 --no-report -o seven
    holds 'all(.cases[]; .passes | length == 7) and (.cases[1] | has("memory_passes") | not)' seven/run.json
    holds '.cases[0] | [.memory_passes[].metrics.peak_rss_bytes] as $peaks | ($peaks | length) >= 3
        and .metrics.peak_rss_bytes >= ($peaks | min) and .metrics.peak_rss_bytes <= ($peaks | max)
        and .metrics.worst_repeating_tick_ns <= .metrics.tick_max_ns' seven/run.json
    refused "--extra-time" quick birth-death --extra-time 1s
    quick birth-death -b malloc --ticks 10
    holds '.cases[0] | .status == "ok" and (has("memory_passes") | not)'
}

@test "--extra-time limits the added rounds" {
    heaptick run birth-death -b pool:as=a,pool:as=b --ticks 10 --extra-time 1us --no-report -o out
    holds 'all(.cases[]; .passes | length == 6) and .scenarios[].extra_time_ns == 1000'
}

@test "findings.json is written without a report, and zone is named for its memory" {
    quick mixed-sizes -b malloc,zone
    holds '.["mixed-sizes"] | (.choice | index("zone")) and .fastest == [] and .advice == []
        and (.smallest | length > 0) and (.undecided | type == "array")' out/findings.json
}

@test "several scenarios end in a screenful, and --details prints the rest" {
    local small=(--ticks 10 --set live=500 --repeats 6 --no-report)
    run -0 --separate-stderr heaptick run "${small[@]}" -o out
    [ "${#lines[@]}" -le 27 ] # 12 backends, and at most three lines of verdict for each scenario
    [[ ${lines[0]} == *birth-death*event-log*mixed-sizes* && ${lines[-1]} == "Run:    out" ]]
    # shellcheck disable=SC2154 # bats sets it
    [[ $stderr != *"100%"* ]]
    holds 'all(.[].time_ratios; length >= 9 and ([.[] | select(.standing == "best")] == [{ratio: 1, low: 1, high: 1, standing: "best"}])
        and all(.[]; .ratio >= 1 and .low <= .ratio and .ratio <= .high
            and (.standing | IN("best", "level", "slower", "undecided"))))' out/findings.json
    holds '.["birth-death"].choice[0] != "fixed"' out/findings.json
    run -0 heaptick run "${small[@]}" -b pool,malloc --details -o whole
    [ "$(grep -c 'Same work' <<<"$output")" = 3 ]
}

# A stall is hundreds of times a tick, so no noise can hide it.
@test "a stall by the clock counts in the time and in the worst frame, whether it spins or sleeps" {
    local plugin=$FIXTURES/stretch.so stall=stall=10ms:every=1ms
    heaptick run birth-death --ticks 400 --set live=500 --set births=50 --set deaths=50 --repeats 6 --no-report -o out \
        -b "$plugin:as=plain,$plugin:$stall:as=spins,$plugin:$stall:sleeps=1:as=sleeps"
    holds '.[].time_ratios | .spins.ratio > 2 and .sleeps.ratio > 2' out/findings.json
    holds '[.cases[2].passes[].judged.worst_repeating_tick_ns.ns] | max >= 1e7'
}

@test "the time for which a worker is preempted is told from its own" {
    local core
    core=$(taskset -pc $$ | sed 's/.*[ ,-]//')
    timeout 60 taskset -c "$core" yes >/dev/null 3>&- &
    taskset -c "$core" heaptick run birth-death -b "$FIXTURES/stretch.so:stall=30ms:every=1us:as=pool" \
        --ticks 10 --repeats 1 --no-report -o out
    kill $!
    holds '.cases[0].passes[0] | .judged.total_ns.ns < 0.8 * .metrics.total_ns'
    [ "$(column out/passes/birth-death/pool-1.csv preempted_ns | sort -n | tail -1)" -gt 100000 ]
}
