#!/usr/bin/env bats
load common

# shellcheck disable=SC2016
ODD='a"'\''`>ran`@c_d^{e}<script>|;g'

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    c++ -O2 -g -I"$ROOT" -pthread "$ROOT/tests/programs/sites.cc" -ldl -o game
    heaptick record -o game.trace -- ./game
    heaptick trace --json game.trace >summary.json
    heaptick profile --quick game.trace -o saved
}

# Copies the saved profile to "out", with the function `draw` named $ODD.
rename_draw() {
    cp -r "$BATS_FILE_TMPDIR/saved" out
    jq --arg odd "$ODD" 'walk(if type == "string" and test("(^|::)draw$") then $odd else . end)' \
        "$BATS_FILE_TMPDIR/saved/profile.json" >out/profile.json
}

# Prints the totals and the functions of a pprof file, as JSON.
decode_pprof() {
    gzip -dc "$1" | /usr/bin/python3 "$BATS_TEST_DIRNAME/decode_pprof.py"
}

@test "a profile's report has its advice, then the pictures, the sites and the folded measurements" {
    cp -r "$BATS_FILE_TMPDIR/saved" out
    grep -oE '^# Heap profile|^\*\*|^## .*|profile\.[a-z-]+\.svg|^<details>' out/report.md | uniq | head -n 14 >order
    printf '%s\n' '# Heap profile' '**' '## Frame by frame' profile.{allocations,live-bytes,frame-time}.svg \
        '## Where the memory is' profile.ledger.svg \
        '## The leading sites' '<details>' profile.{lifetimes,flames-allocations,flames-peak}.svg '## The measurements' |
        diff - order
    line=$(grep -n '// draw$' "$ROOT/tests/programs/sites.cc" | cut -d: -f1)
    for file in out/report.{md,html} out/charts/*.profile.{allocations,lifetimes,flames-allocations}.svg; do
        grep -qF "draw (sites.cc:$line)" "$file"
    done
}

@test "a function's name stays text in the charts and the pages" {
    rename_draw
    heaptick report out
    [ -z "$(find . -name ran)" ]
    for chart in allocations lifetimes flames-allocations; do
        /usr/bin/python3 -c 'import sys, xml.etree.ElementTree as tree
print("".join(tree.parse(sys.argv[1]).getroot().itertext()))' out/charts/*.profile.$chart.svg |
            grep -F "$ODD"
    done
    run -1 grep -F '{e}<script>' out/report.html
    # shellcheck disable=SC2016
    grep -F '| a"'\''\`&gt;ran\`\@c_d^{e}&lt;script&gt;\|;g' out/report.md
}

@test "in a browser a function's name stays text" {
    rename_draw
    heaptick report out --format svg
    browse a_name_stays_text out "$ODD"
    browse everything_draws out/report.html
}

@test "the exports of stacks add up to the trace's own totals, from a trace or a folder" {
    totals=$(jq -c '[.allocations, ([.sites[].bytes] | add), .peak_live_bytes]' "$BATS_FILE_TMPDIR/summary.json")
    for source in "$BATS_FILE_TMPDIR"/{game.trace,saved}; do
        heaptick export "$source" --to speedscope -o speedscope.json
        holds "[.profiles[:3][] | .weights | add] == $totals" speedscope.json
        # shellcheck disable=SC2016
        holds '.shared.frames as $frames | any(.profiles[0].samples[] | map($frames[.].name) | join(";"); test("main .*;.*draw "))' speedscope.json
        heaptick export "$source" --to pprof -o stacks.pb.gz
        decode_pprof stacks.pb.gz >pprof.json
        holds "[.totals | .alloc_objects, .alloc_space, .peak_space] == $totals" pprof.json
        [ "$(heaptick export "$source" --to folded | awk '{ sum += $NF } END { print sum }')" = "$(jq '.[0]' <<<"$totals")" ]
    done
}

@test "a function's name stays one name in the exports" {
    rename_draw
    start=$(jq -n --arg odd "$ODD" '$odd')
    heaptick export out --to speedscope >speedscope.json
    holds "any(.shared.frames[].name; startswith($start))" speedscope.json
    heaptick export out --to pprof -o stacks.pb.gz
    decode_pprof stacks.pb.gz >pprof.json
    holds "any(.functions[]; startswith($start))" pprof.json
    heaptick export out --to folded >stacks.txt
    grep -E ';a"[^;]*\|,g ' stacks.txt
    run -1 grep -vE ' [0-9]+$' stacks.txt
}

@test "a newline in a symbol starts no line in a page or an export" {
    printf '%s\n' '#include <stdlib.h>' 'void *kept;' 'void take(void) { kept = malloc(5); }' \
        'int main(void) { for (int i = 0; i < 99; i++) take(); }' >odd.c
    cc odd.c -o odd
    objcopy --redefine-sym take=$'first\nsecond' odd
    heaptick record -o odd.trace -- ./odd
    heaptick profile --quick odd.trace -o out
    heaptick export odd.trace --to folded -o stacks.txt
    for file in stacks.txt out/report.{md,html} out/charts/*.flames-allocations.{svg,dat}; do
        grep -q 'first.second' "$file"
    done
}

@test "an export says why its source has no stacks, or is no run" {
    heaptick record --no-stacks -o bare.trace -- "$BATS_FILE_TMPDIR/game"
    refused "without call stacks" heaptick export bare.trace --to pprof -o out
    refused "is a trace" heaptick export bare.trace --to csv -o out
    heaptick run birth-death -b pool --ticks 5 --set warmup=0 --repeats 1 --no-report -o plain
    refused "holds no call stacks" heaptick export plain --to speedscope -o out
    refused "missing.trace" heaptick export missing.trace --to folded -o out
}
