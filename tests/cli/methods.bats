#!/usr/bin/env bats
# Runs from earlier releases. The sample was measured by method 1.
load common

SAMPLE=$ROOT/tests/samples/methods-1
BUILT_IN=malloc,jemalloc,mimalloc,tcmalloc,fixed,pool,dense,append,zone,evac

# measure FOLDER [PLUG-IN OPTIONS] repeats the sample's command with this build.
measure() {
    heaptick run "$SAMPLE/model.ini" "$SAMPLE/game.csv" --repeats 1 --no-report -o "$1" \
        -b "$BUILT_IN,$BATS_FILE_TMPDIR/backend.so:as=mine$2,$BATS_FILE_TMPDIR/allocator.so:as=boxed"
}

setup_file() {
    cc -shared -fPIC "$SAMPLE/plugin.c" -o "$BATS_FILE_TMPDIR/backend.so"
    cc -shared -fPIC -DALLOCATOR "$ROOT/tests/samples/plugins/abi-1.c" -o "$BATS_FILE_TMPDIR/allocator.so"
    measure "$BATS_FILE_TMPDIR/now"
}

# edit FROM TO FILTER copies a run through jq, in which `on(ID; FILTER)` edits one case.
edit() {
    rm -rf "$2"
    cp -r "$1" "$2"
    jq "def on(\$id; change): (.cases[] | select(.id == \$id)) |= change; $3" "$1/run.json" >"$2/run.json"
}

@test "nothing is judged across two methods, and every format says how to renew the baseline" {
    run -3 heaptick compare "$BATS_FILE_TMPDIR/now" "$SAMPLE/run"
    [[ $output == *"by method 2 and the new run by method 1"*"Measure the new run again"* ]]
    run -3 heaptick compare "$SAMPLE/run" "$BATS_FILE_TMPDIR/now" --markdown out.md --junit out.xml --html out.html
    [[ $output == *"Renew the baseline with: "*"heaptick run -o "*"run-renewed"*model.ini* ]]
    [[ $output != *regressed* ]]
    [ "$(grep -l 'Renew the baseline with' out.md out.xml out.html | wc -l)" = 3 ]
}

@test "the command that renews a baseline runs as it is printed" {
    heaptick run birth-death -b pool --ticks 5 --set live=100 --repeats 1 --no-report -o now
    edit now "old one" 'del(.method)'
    run -3 heaptick compare "old one" now
    eval "$(sed -n 's/.*Renew the baseline with: //p' <<<"$output")"
    run -0 heaptick compare "old one-renewed" now
}

@test "within one method every figure is judged" {
    measure heavier :spare=3KiB
    run -1 heaptick compare "$BATS_FILE_TMPDIR/now" heavier
    [[ $output == *"model/mine: regressed"*"final_footprint_bytes"*"Failed: 2 regressed"* ]]
    while read -r code change; do
        edit "$BATS_FILE_TMPDIR/now" new "$change"
        run "-$code" heaptick compare "$BATS_FILE_TMPDIR/now" new
    done <<'END'
0 del(.method) | .methods = {peaks: 2}
0 on("model/pool"; .metrics.growth_bytes_per_tick = 12345)
1 on("game/pool"; .checksum = "00")
1 on("game/pool"; .metrics.peak_live_bytes += 1)
1 on("game/zone"; .metrics.final_live_bytes += 1)
1 on("model/pool"; .metrics.births += 1)
1 on("model/mine"; .metrics.final_footprint_bytes = null)
1 on("model/zone"; .metrics.peak_hole_bytes += 1)
1 on("model/zone"; .metrics.final_footprint_bytes += 4096)
1 on("model/dense"; .metrics.moved_bytes += 1)
1 on("model/fixed"; .status = "full" | .tick = 3)
1 on("game/pool"; .status = "crashed" | .tick = 3)
3 .scenarios.game.settings.alignment = "32"
3 .scenarios.model.settings.alignment = "16"
END
}

@test "a figure that becomes unknown under one method is never passed in silence" {
    edit "$BATS_FILE_TMPDIR/now" new 'on("model/pool"; .metrics.peak_rss_bytes = null)'
    run -1 heaptick compare "$BATS_FILE_TMPDIR/now" new
    [[ $output == *"peak_rss_bytes"*"no longer reported"* ]]
    edit "$BATS_FILE_TMPDIR/now" new 'on("model/malloc"; .metrics.final_hole_bytes = null)'
    run -0 heaptick compare "$BATS_FILE_TMPDIR/now" new
    [[ $output == *"final_hole_bytes is no longer known"* ]]
}

@test "a method of a later release is pointed out" {
    edit "$BATS_FILE_TMPDIR/now" new '.method = 99'
    run -3 heaptick compare "$BATS_FILE_TMPDIR/now" new
    [[ $output == *"Upgrade heaptick"* ]]
}

@test "history marks a change of method, and seeks no step across it" {
    edit "$BATS_FILE_TMPDIR/now" new ".machine = $(jq .machine "$SAMPLE/run/run.json")"' | .started = "9999" |
        on("game/pool"; .metrics.births += 1)'
    run -0 heaptick history "$SAMPLE/run" new -o out --metric peak_live_bytes,births
    [[ $output == *"method changed"* && $output != *births* && $output != *"scenario changed"* ]]
    grep -q 'method changed' out/charts/game-births.svg
}

# A merge of one run reads it into structs, and writes those again.
@test "every value of a stored run survives reading and writing, unknown fields included" {
    local sample
    for sample in run-1 run-designs run-program run-profile; do
        edit "$ROOT/tests/samples/$sample" old '.later = [1] | .cases[0].later = {a: 0} | .scenarios[].later = "x"'
        rm -rf new
        # A merge does not take a profile's own files along, so only its findings fail.
        heaptick merge old -o new --no-report || [ "$sample" = run-profile ]
        run -0 jq -c --slurpfile new new/run.json \
            '. as $old | [paths(scalars != null) | . as $path | select(($old | getpath($path)) != ($new[0] | getpath($path)))]' old/run.json
        [ "$output" = "[]" ]
    done
}
