#!/usr/bin/env bats
# What users stored or built with a release must work in every later one. Add a sample for each new
# version of a format, and never change an old one.
load common

SAMPLES=$ROOT/tests/samples

@test "a run folder of format 1 opens, whole" {
    cp -r "$SAMPLES/run-1" old
    heaptick report old >table
    grep -q 'fixed: full at tick 0' table
    grep -q 'capacity=400' old/report.html
    heaptick merge old -o copy
    diff <(exact old) <(exact copy)
    heaptick export old --to bencher >bencher.json
    holds '.["sample[table.entities.capacity=400]/zone"].births.value == 440' bencher.json
    heaptick history old -o history
    heaptick compare old copy
}

@test "a trace of format 1 opens and replays" {
    heaptick trace --json "$SAMPLES/traces/format-1.trace" >summary.json
    holds '[.allocations, .pool_allocations, .frees, .reallocs, .ticks, .peak_live_bytes,
        .live_bytes_at_end, .oddities.over_aligned] == [6, 3, 3, 3, 3, 300680, 300080, 1]' summary.json
    quick "$SAMPLES/traces/format-1.trace" -b zone
    [ "$(column out/format-1/zone.csv live_bytes | xargs)" = "6500 6640 6880 300080" ]
}

@test "a trace of format 2 opens and replays" {
    heaptick trace --json "$SAMPLES/traces/format-2.trace" >summary.json
    holds '[.allocations, .frees, .reallocs, .ticks, .threads, .cross_thread_frees, .arena_resets,
        .max_alignment_bytes, .tick_work_mean_ns, .phases[0].name] == [13, 11, 3, 5, 2, 1, 3, 64, 182785, "battle"]' summary.json
    holds '[.sites[:3][] | [.function, .line, .allocations, .same_tick_frees, .stack[0].function]] ==
        [["main", 13, 3, 3, "xmalloc"], ["main", 16, 3, 3, "ht_mark"], ["main", 17, 3, 3, "ht_mark"]]' summary.json
    quick "$SAMPLES/traces/format-2.trace" -b zone
    [ "$(column out/format-2/zone.csv live_bytes | xargs)" = "8388608 8388608 8388608 8388608 8389040 432" ]
}

@test "a trace of format 3 opens and replays" {
    heaptick trace --json "$SAMPLES/traces/format-3.trace" >summary.json
    holds '[.allocations, .frees, .ticks] == [321, 310, 10]' summary.json
    holds '[.sites[:3][] | [.function, .allocations, .same_tick_frees]] | .[0] == ["game::Hud::draw", 300, 300]' summary.json
    quick "$SAMPLES/traces/format-3.trace" -b zone
    holds '.cases[0].status == "ok"'
}

@test "a trace that is newer or damaged is refused, and one cut short says so" {
    local sample=$SAMPLES/traces/format-1.trace
    { head -c 8 "$sample" && printf '\x04' && tail -c +10 "$sample"; } >newer
    refused "trace format 4, and this heaptick reads up to 3: upgrade" heaptick trace newer
    { head -c 11 "$sample" && printf '\x07' && tail -c +13 "$sample"; } >changed
    refused "checksum does not match" heaptick trace changed
    { head -c 9 "$sample" && printf '\x09'; } >stray
    refused "corrupt at byte 9: slot 1 holds no object" heaptick trace stray
    head -c 17 "$sample" >short
    heaptick trace --json short >summary.json
    holds '.allocations == 2 and .oddities.cut_short == 1' summary.json
}

@test "plug-ins built for ABI 1 load and run" {
    cc -shared -fPIC "$SAMPLES/plugins/abi-1.c" -o backend.so
    cc -shared -fPIC -DALLOCATOR "$SAMPLES/plugins/abi-1.c" -o allocator.so
    quick mixed-sizes --ticks 20 --set live=500 -b pool,./backend.so:spare=3KiB:as=whole,./allocator.so
    holds '[.cases[].status] == ["ok", "ok", "ok"] and (.cases[1] | .exact and .metrics.peak_hole_bytes == 7)'
    [ "$(column out/mixed-sizes/whole.csv spare_bytes | sort -u)" = 3072 ]
}

@test "the worker links the C library and nothing else" {
    needed=$(readelf -d "$BUILD/heaptick-worker" | sed -n 's/.*(NEEDED).*\[\(.*\)\.so.*/\1/p')
    [[ $needed == *libc* ]]
    run -1 grep -vE '^(lib(c|m|dl)|ld-linux.*)$' <<<"$needed"
}

# opens NAME copies that sample to "old", and takes it through every command that reads a run.
opens() {
    cp -r "$SAMPLES/$1" old
    heaptick report old --format svg >table
    heaptick export old --to csv | grep -q tick
    heaptick history old -o history
    heaptick compare old old
    diff <(jq -S . "$SAMPLES/$1/findings.json" | grep -A2 '"choice"' | nonempty) <(jq -S . old/findings.json | grep -A2 '"choice"')
}

@test "a program's run folder opens, whole" {
    opens run-program
    grep -q 'Frames: 21, ended by ht_mark_tick' table
}

@test "a profile's folder opens, whole, and its routes run again" {
    opens run-profile
    grep -q 'cache_glyph (profiled.c:35) grows by 3.96 KiB a frame' table
    heaptick export old --to folded | grep -q draw_labels
    quick old/game.ini
    holds "[.cases[] | .label, .checksum] == $(jq -c '[.cases[] | select(.is_program | not) | .label, .checksum]' old/run.json)"
}

@test "a run folder of designs with threads and columns opens, whole" {
    opens run-designs
    grep -q 'These ran by turns' table
}
