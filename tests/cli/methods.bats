#!/usr/bin/env bats
# A baseline from a release with other methods. The sample was made before methods had versions.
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

@test "an upgrade alone passes in either order, and every format says what is set aside" {
    echo '*_bytes = exact' >strict.rules
    run -0 heaptick compare "$BATS_FILE_TMPDIR/now" "$SAMPLE/run" --rules strict.rules
    run -0 heaptick compare "$SAMPLE/run" "$BATS_FILE_TMPDIR/now" --rules strict.rules \
        --markdown out.md --junit out.xml --html out.html
    [[ $output == *'"peaks" changed from version 1 to 2'*'24 cases have peak_live_bytes'* ]]
    [[ $output == *"The method"* && $output == *'"alignment" changed'* ]]
    [[ $output != *"scenario changed"* ]]
    [ "$(grep "options changed" <<<"$output" | sort -u)" = '  its options changed: slack from "12%" to "9%"' ]
    [ "$(grep -l 'inside a tick.*set aside' out.md out.xml out.html | wc -l)" = 3 ]

    run -0 heaptick compare "$BATS_FILE_TMPDIR/now" "$BATS_FILE_TMPDIR/now"
    [[ $output != *"The method"* ]]
}

@test "what no change of method touches is still judged" {
    measure heavier :spare=3KiB
    run -1 heaptick compare "$SAMPLE/run" heavier
    [[ $output == *"model/mine: regressed"*"final_footprint_bytes"*"Failed: 1 regressed"* ]]
    while read -r code change; do
        edit "$BATS_FILE_TMPDIR/now" new "$change"
        run "-$code" heaptick compare "$SAMPLE/run" new
    done <<'END'
1 on("game/pool"; .checksum = "00")
1 on("game/zone"; .metrics.final_live_bytes += 1)
1 on("model/pool"; .metrics.births += 1)
1 on("model/mine"; .metrics.final_footprint_bytes = null)
1 on("model/mine"; .metrics.peak_hole_bytes += 1)
0 on("model/mine"; .metrics.peak_hole_bytes = null)
1 on("model/zone"; .metrics.final_footprint_bytes += 4096)
1 on("model/dense"; .metrics.moved_bytes += 1)
1 on("model/fixed"; .status = "full" | .tick = 3)
1 on("game/pool"; .status = "crashed" | .tick = 3)
3 .scenarios.game.settings.alignment = "32"
3 .scenarios.model.settings.alignment = "16"
END
}

@test "a replay that states its alignment is judged across the change of default" {
    edit "$BATS_FILE_TMPDIR/now" new '.scenarios.game.settings.alignment = "8" |
        on("game/mine"; .metrics.final_footprint_bytes += 1000000)'
    run -1 heaptick compare "$SAMPLE/run" new
    [[ $output == *"game/mine: regressed"* && $output != *'"alignment" changed'* ]]
}

@test "a status that only one version of a method gives is no regression" {
    edit "$SAMPLE/run" old 'on("model/fixed"; .status = "full" | .tick = 3)'
    run -0 heaptick compare old "$BATS_FILE_TMPDIR/now"
    [[ $output == *"model/fixed: improved"*"now ok, and was full"* ]]
    run -1 heaptick compare "$BATS_FILE_TMPDIR/now" old
    edit "$BATS_FILE_TMPDIR/now" long 'on("model/fixed"; .metrics.births = 17000000)'
    run -0 heaptick compare long old
    [[ $output == *"no longer ok: full"*"set aside"*"retired slots"* ]]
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
    edit "$BATS_FILE_TMPDIR/now" new '.methods.unheard_of = 2'
    run -0 heaptick compare "$BATS_FILE_TMPDIR/now" new
    [[ $output == *"made by a later heaptick"* ]]
}

@test "history marks a change of method, and seeks steps only in what it leaves alone" {
    edit "$BATS_FILE_TMPDIR/now" new ".machine = $(jq .machine "$SAMPLE/run/run.json")"' | .started = "9999" | .scenarios[].settings.later = "0" |
        on("game/pool"; .metrics |= (.peak_live_bytes += 1 | .births += 1))'
    run -0 heaptick history "$SAMPLE/run" new -o out --metric peak_live_bytes,births
    [[ $output == "1 step in 2 runs."*"game/pool"*"births"*"method changed: peaks count"* ]]
    [[ $output != *"scenario changed"* ]]
    grep -q 'method changed' out/charts/game-peak_live_bytes.svg
    run -1 grep -q 'method changed' out/charts/game-births.svg
}
