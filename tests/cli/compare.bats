#!/usr/bin/env bats
# The regression gate. Changes are real where they can be, and edits of run.json elsewhere.
load common

# measure FOLDER BACKENDS [FLAGS] runs a small scenario.
measure() {
    printf 'workload = churn\nticks = 20\nlive = 1000\nsize = 32\nbirths = 50\ndeaths = 40\n' >s.ini
    heaptick run s.ini --repeats 1 --no-report -o "$1" -b "${@:2}" >/dev/null 2>&1 ||
        [ -e "$1/run.json" ]
}

# edited JQ_FILTER makes "new" from "base".
edited() {
    rm -rf new
    cp -r base new
    jq "$1" base/run.json >new/run.json
}

# verdict CODE [FLAGS] compares "new" with "base".
verdict() {
    local code=0
    said=$(heaptick compare base new "${@:2}" 2>&1) || code=$?
    echo "exit code $code: $said"
    [ "$code" = "$1" ]
}

says() {
    grep -Eq -- "$1" <<<"$said"
}

@test "two runs of one commit pass on every built-in backend" {
    for folder in base new; do
        heaptick run mixed-sizes levels --ticks 30 --repeats 1 --no-report -o $folder
    done
    verdict 0
    says "^Passed: $(jq '.cases | length' base/run.json) unchanged"
}

@test "one more word of metadata for each object fails, and one less is an improvement" {
    measure base "$FIXTURES/heavier.so:as=mine"
    measure new "$FIXTURES/heavier.so:words=1:as=mine"
    verdict 1
    says 'peak_footprint_bytes +regressed .* exact +0$'
    says 'options changed: words from "0" to "1"'
    before=$(column base/s/mine.csv metadata_bytes | head -1)
    says "first part at tick 0: metadata_bytes from $before to $((before + 8000))$"

    run -0 heaptick compare new base
    [[ $output == *"Passed: 1 improved"* ]]
}

@test "2% more instructions fail, and the function is named" {
    skip_if_sanitized "valgrind cannot run ASan"
    heavier() {
        measure "$1" "$FIXTURES/heavier.so:spins=$2:as=mine" --with callgrind
        jq '.cases[0].metrics.instructions' "$1/run.json"
    }
    # The base idles too, so that the function is among its hottest.
    before=$(heavier base 1000)
    per_thousand=$(($(heavier probe 2000) - before))
    after=$(heavier new $((1000 + before * 20 / per_thousand)))
    ((after * 1000 / before >= 1018 && after * 1000 / before <= 1021))
    verdict 1
    says 'instructions +regressed'
    says 'idle_away grew most'
}

@test "a lost case fails, and a new one is listed" {
    measure base pool,zone
    measure new pool,dense
    verdict 1
    says 's/zone: regressed'
    says 'missing from the new run'
    says 's/dense +new'
}

@test "a case that is no longer ok fails" {
    measure base "$FIXTURES/heavier.so:as=mine" --set live=100k --max-memory 7MiB
    measure new "$FIXTURES/heavier.so:words=8:as=mine" --set live=100k --max-memory 7MiB
    verdict 1
    says 'no longer ok: over-memory at tick 0'
    run -0 heaptick compare new base
    [[ $output == *"now ok"* ]]
}

@test "a rise from zero fails, at the tick where it starts" {
    measure base zone:budget=0:as=mine
    measure new zone:budget=1MiB:as=mine
    holds '.cases[0].metrics.moved_bytes == 0' base/run.json
    tick=$(column new/s/mine.csv moved_bytes |
        awk '$1 > 0 { print NR - 1; exit }')
    verdict 1
    says "moved_bytes +regressed +0 B .* from zero +exact +$tick$"
}

@test "other work fails, even if it is less" {
    measure base pool
    for change in '.checksum = "00"' '.metrics.dropped = 1' '.metrics.history_misses = 1' \
        '.metrics.births -= 1' '.metrics.peak_footprint_bytes = null'; do
        edited ".cases[0] |= ($change)"
        verdict 1
        says "$(grep -Eo '[a-z_]+ ' <<<"$change" | head -1)"
    done
}

@test "times never fail, and RSS must pass both allowances" {
    measure base pool
    edited '.cases[0].metrics |= (.total_ns *= 10 | .peak_rss_bytes += 200000)'
    verdict 0
    says '\+900.0%'
    edited '.cases[0].metrics.peak_rss_bytes += 300000'
    verdict 1
    jq '.cases[0].metrics.peak_rss_bytes = 100000000' new/run.json >base/run.json
    edited '.cases[0].metrics.peak_rss_bytes *= 1.04'
    verdict 0
    edited '.cases[0].metrics.peak_rss_bytes *= 1.06'
    verdict 1
}

@test "a changed scenario is not comparable, and a regression outranks that" {
    measure base pool,zone
    measure new pool,zone --set births=51
    verdict 3
    says 'the scenario changed: births from "50" to "51"'
    rm -r new
    measure new pool --set births=51
    verdict 1
}

@test "a title, a budget or a later heaptick's key does not change a scenario" {
    measure base pool
    measure new pool --set title=Other --set budget.peak_rss_bytes=1GiB
    verdict 0
    edited '.scenarios.s.settings.later = "0"'
    verdict 0
    edited '.scenarios.s |= (.settings.later = "1" | .checksum = "00")'
    verdict 3
    says 'later from unset to "1"'
}

@test "other surroundings set aside only what they affect" {
    measure made pool,malloc
    cp -r made base
    jq '.cases[].metrics.instructions = 1000' made/run.json >base/run.json
    while read -r code surroundings index metric; do
        edited "$surroundings | .cases[$index].metrics.$metric += 9000000"
        verdict "$code"
        says 'changed from .* set aside'
    done <<'END'
0 .build.compiler="other" 0 instructions
0 .build.flags="-O3" 0 instructions
1 .build.compiler="other" 1 peak_rss_bytes
0 .machine.libc="other" 0 instructions
0 .machine.libc="other" 1 peak_rss_bytes
0 .machine.libc="other" 1 peak_hole_bytes
1 .machine.libc="other" 0 peak_rss_bytes
0 .cases[1].malloc_library="other" 1 peak_footprint_bytes
1 .cases[1].malloc_library="other" 0 instructions
0 .machine.page_bytes=16384 0 peak_footprint_bytes
0 .machine.page_bytes=16384 0 peak_rss_bytes
1 .machine.page_bytes=16384 0 moved_bytes
END
}

@test "rules hold for all cases or for a pattern, and the last one wins" {
    measure base pool,zone
    edited '.cases[1].metrics.peak_footprint_bytes += 1000'
    while read -r code rules; do
        printf '%b\n' "$rules" >rules.ini
        verdict "$code" --rules rules.ini
    done <<'END'
0 peak_footprint_bytes = 1000
1 peak_footprint_bytes = 999
0 peak_footprint_bytes = 50%
0 *_bytes = 0.1%, 1KiB
0 [case */zone]\npeak_footprint_bytes = ignore
1 [case */pool]\npeak_footprint_bytes = ignore
1 * = ignore\n[case s/z*]\npeak_footprint_bytes = exact
1 [case zone]\n* = ignore
END
    says 'rules for "zone" match no case'
}

@test "a rules file reads the same however it was typed or saved" {
    measure base zone
    edited '.cases[0].metrics.peak_footprint_bytes += 4096'
    local allowance
    for allowance in 0:'4 kb' 1:4_095; do
        printf '\xef\xbb\xbf# %05000d\r\n [ Case */zone ] ; why\r\n\tPeak_Footprint_Bytes = "%s" # so\r\n' \
            0 "${allowance#*:}" >messy.ini
        iconv -f UTF-8 -t UTF-16LE messy.ini >notepad.ini
        verdict "${allowance%:*}" --rules messy.ini
        verdict "${allowance%:*}" --rules notepad.ini
    done
}

@test "bad rules and damaged runs are refused, and an unfinished run is not comparable" {
    measure base pool,zone
    edited '.complete = false | del(.cases[1])'
    verdict 3 --junit out.xml
    says 'The new run did not finish'
    grep -q 'tests="3" failures="0" errors="2"' out.xml

    while IFS='|' read -r rule cause; do
        printf '\n%s\n' "$rule" >rules.ini
        refused "rules.ini:2: $cause" heaptick compare base base --rules rules.ini
    done <<'END'
peak_rs_bytes = 1%|unknown metric "peak_rs_bytes" (did you mean "peak_rss_bytes"?)
peak_rss_bytes = -1%|peak_rss_bytes: "-1%" is not a percentage
peak_rss_bytes = 1%, 2%|peak_rss_bytes: it has two percentages
mean_waste = 5|mean_waste: "5" is not a percentage or a fraction
total_ns = 5%|total_ns: stored times are never judged
[cases *]|a section must be [case PATTERN]
END
    refused "nowhere: no such run folder" heaptick compare base nowhere
    edited .
    sed -i '3s/,/,x/' new/s/zone.csv
    refused "zone.csv:3" heaptick compare base new
    echo '{"format": ' >new/run.json
    refused "run.json:2" heaptick compare base new
}

@test "hostile labels stay text in Markdown and JUnit" {
    measure base 'pool:as=<b>|&"[x](y)@me]]>,zone'
    measure new zone
    verdict 1 --markdown out.md --junit out.xml
    grep -Fq '| s/&lt;b&gt;\|&amp;"\[x\](y)\@me\]\]&gt; | regressed |' out.md
    grep -Fq 'name="s/&lt;b&gt;|&amp;&quot;[x](y)@me]]&gt;"><failure message="missing' out.xml
    grep -q 'tests="2" failures="1" errors="0"' out.xml
    run -1 grep -F '<b>' out.md out.xml
}

@test "a verdict that cannot be saved is not a pass" {
    measure base pool
    edited .
    verdict 3 --markdown s.ini/out.md
}
