#!/usr/bin/env bats
load common

sweep=(mixed-sizes --ticks 20 -b "pool,zone" --vary "live=500,1k,2k" --vary "backend.zone.budget=4kb,64KiB"
    --repeats 1 --no-report)

@test "a sweep runs every combination, and its values reach the scenario and the backend" {
    heaptick run "${sweep[@]}" -o out
    holds '(.cases | length) == 12 and [.sweep[].unit] == ["count", "bytes"]'
    holds '.cases[5] | .id == "mixed-sizes[live=1000,backend.zone.budget=4KiB]/zone"
        and .scenario == "mixed-sizes" and .params == {"live": 1000, "backend.zone.budget": 4096}
        and .options.budget == "4KiB" and .metrics.births == 1000 + 20 * 200'
    holds '.cases[7].metrics.moved_bytes > .cases[5].metrics.moved_bytes'
}

@test "three shards under GNU parallel, merged, have the exact metrics of one whole run" {
    heaptick run "${sweep[@]}" -o whole
    parallel --will-cite -q heaptick run "${sweep[@]}" --shard '{}/3' -o 'shard{}' ::: 1 2 3
    holds '(.cases | length) == 4 and any(.command[]; . == "--shard")' shard2/run.json
    heaptick merge shard3 shard1 shard2 -o out --no-report
    diff <(exact whole) <(exact out)
    holds 'length == 6' out/findings.json
    holds '.complete and all(.command[]; . != "--shard")'
    rm -r shard?
    heaptick compare whole out
}

@test "merging names missing shards, and refuses other plans, twins and damaged files" {
    heaptick run "${sweep[@]}" --shard 1/4 -o first
    heaptick run "${sweep[@]}" --shard 3/4 -o third
    heaptick run "${sweep[@]}" --shard 2/4 --seed 2 -o other
    refused "missing shards: 2/4, 4/4" heaptick merge first third -o out
    refused "different plans" heaptick merge first other -o out
    refused "both shard 1" heaptick merge first first -o out
    truncate -s 100 "third/$(jq -r '.cases[0].series' third/run.json)"
    refused "cut off or damaged" heaptick merge first third -o out
}

@test "a bad sweep is refused before any work" {
    refused '--vary live=1k,lots: live: expected a count' quick birth-death --vary live=1k,lots
    refused 'commas part the values' quick birth-death --vary live=1,000
    refused 'both called "birth-death[live=1000]"' quick birth-death --vary live=1k,1000
    refused 'at most 1000' quick --vary "live=$(seq -s, 100)" --vary "births=$(seq -s, 100)"
    refused '--shard: expected K/N' quick --shard 4/3
}

@test "--resume finishes an interrupted run, and refuses a different plan" {
    heaptick run "${sweep[@]}" -o whole
    cp -r whole out
    jq '.complete = false | .cases |= .[:4] | .scenarios |= (to_entries[:2] | from_entries)' \
        whole/run.json >out/run.json
    run -2 heaptick run "${sweep[@]}" -o out --resume --seed 2
    [[ $output == *"a different plan"* ]]
    cp -r out older
    jq '.build.version = "0.0.1" | .plan.id = "0"' out/run.json >older/run.json
    run -2 heaptick run "${sweep[@]}" -o older --resume
    [[ $output == *"a different build"* ]]
    heaptick run "${sweep[@]}" -o out --resume
    diff <(exact whole) <(exact out)
    holds ".complete and .cases[0] == $(jq -c '.cases[0]' whole/run.json)"
}

# cell FILE TICK SHARE prints the cell of a heap map that lies that far up its addresses.
cell() {
    awk -F, -v tick="$2" -v share="$3" '$1 == tick { print $(2 + int((NF - 1) * share)) }' "$1"
}

@test "a heap map puts the holes where objects died, and shows the zone closing them" {
    printf 'live = 20000\nsize = 120\nticks = 79\nbirths = 0\ndeaths = 0\nvictims = oldest\n' >half.ini
    printf '[phase die]\nat = 10\ndeaths = 10000\n[phase calm]\nat = 11\ndeaths = 0\n' >>half.ini
    quick half.ini -b pool,malloc,zone:budget=64KiB:as=zone
    local backend
    for backend in pool malloc; do
        [ "$(cell "out/maps/half/$backend.csv" 9 0.25)" -gt 90 ]
        [ "$(cell "out/maps/half/$backend.csv" 79 0.25)" = 0 ]
        [ "$(cell "out/maps/half/$backend.csv" 79 0.75)" -gt 90 ]
    done
    [ "$(cell out/maps/half/zone.csv 10 0.25)" = 0 ]
    [ "$(cell out/maps/half/zone.csv 79 0.25)" -gt 90 ]
    [ "$(cell out/maps/half/zone.csv 79 0.75)" = "" ]
}

@test "a sweep names the value at which the winner changes, and a tie is no change" {
    heaptick run long-run --ticks 2 -b pool,dense --vary live=1k,2k,3k --repeats 6 --no-report -o out
    # Planted: pool leads at the first point, they tie at the second, and dense leads at the third.
    jq '[[10, 10, 10, 10, 10, 10], [20, 20, 20, 20, 20, 20], [10, 10, 10, 10, 10, 10],
         [9, 9, 9, 9, 11, 11], [30, 30, 30, 30, 30, 30], [20, 20, 20, 20, 20, 20]] as $times
        | del(.cases[].passes[].judged) | reduce range(6) as $case (.; .cases[$case].metrics.total_ns = $times[$case][2]
            | .cases[$case].metrics.peak_rss_bytes = 1000 + $case % 2 * 10
            | reduce range(6) as $pass (.; .cases[$case].passes[$pass].metrics.total_ns = $times[$case][$pass]))' \
        out/run.json >planted.json
    mv planted.json out/run.json
    run -0 heaptick report out --format svg
    [[ $output == *"whole ticks on long-run: pool from live=1000 to 2000, undecided in places; then dense at live=3000."* ]]
    [[ $output == *"peak RSS on long-run: pool and dense from live=1000 to 3000."* ]]
}

@test "a sweep's winners fit the budget, and carry the scenario's caveats" {
    printf 'live = 1000\nticks = 2\n[budget]\nfinal_rss_bytes = 1MiB\n' >game.ini
    heaptick run game.ini -b pool,dense --vary live=1k,2k,3k --repeats 1 --no-report -o out
    # Planted: pool is ahead in time and level in peak, but fits only at the first point; dense
    # fits at the first two.
    jq 'reduce range(6) as $case (.; (10 + $case % 2 * 10) as $ns
            | .cases[$case] |= (del(.memory_passes, .passes[].judged) | .passes[0].metrics.total_ns = $ns
                | .metrics += {total_ns: $ns, peak_rss_bytes: 3000000,
                    final_rss_bytes: [1, 1, 2000000, 1, 2000000, 2000000][$case]}))
        | .scenarios[].caveats = ["It may be wrong."]' out/run.json >planted.json
    mv planted.json out/run.json
    run -0 heaptick report out --format svg
    local lead="on game, within the budget:" rest="then none at live=3000. It may be wrong."$'\n'
    [[ $output == *"whole ticks $lead pool at live=1000; then dense at live=2000; $rest"* ]]
    [[ $output == *"peak RSS $lead dense from live=1000 to 2000, level with others in places; $rest"* ]]
}

@test "a heap map shows nothing held where a malloc has unmapped an object" {
    quick levels -b malloc --ticks 79 --set stay=20
    local map=out/maps/levels/malloc.csv held
    held=$(tail -1 $map | tr , '\n' | tail -n +2 | nonempty | wc -l)
    holds ".cases[0] | $held * .heap_map.cell_bytes < .metrics.final_rss_bytes * 1.15"
}
