#!/usr/bin/env bats
load common

# shellcheck disable=SC2016
ODD='="a'\''`b`_c_<script>|Ж日'

# Over these ticks `append`, which never reuses memory, grows to many times the others' size.
setup_file() {
    export SAVED=$BATS_FILE_TMPDIR/saved
    heaptick run heavy-churn -b "malloc,pool:as=$ODD,fixed,dense,zone,evac,append" --repeats 1 --no-report \
        --ticks 300 --set warmup=0 --set live=5000 --set births=500 --set deaths=500 -o "$SAVED"
    heaptick report "$SAVED" --format svg
}

draw() {
    quick birth-death -b "pool:as=$ODD,zone" --ticks 20 --set live=500 "$@"
    heaptick report out --format svg
}

@test "a laptop's first screen has the verdict, its chart and its table, all explained" {
    browse opens_on_the_decision "$SAVED"
    grep -q 'The population starts at 5,000 .* 500 births .* object is 32 B' "$SAVED/report.html"
}

@test "pointing at a timeline gives each backend's value in the CSV" {
    browse pointing_reads_the_csv "$SAVED"
}

@test "dragging zooms all timelines, down to single ticks" {
    browse dragging_zooms_all_timelines "$SAVED"
}

@test "the keyboard hides a backend, reads values and zooms" {
    browse the_keyboard_does_as_much "$SAVED"
}

@test "an outlier stays off the scale, and axes, tables, notes and the front follow the switches" {
    browse hiding_refits_and_is_followed "$SAVED" append
}

@test "a worst frame in the table leads to its tick in the chart" {
    browse a_worst_frame_leads_to_its_tick "$SAVED"
}

@test "a view survives a reload, and can be sent as a link" {
    browse a_view_survives_a_reload_and_a_link "$SAVED" "$ODD"
}

@test "a chart is saved as it is shown, at the size of a slide" {
    browse a_chart_is_saved_as_shown "$SAVED"
}

@test "a printed page has the chosen backends and zoom, and ends in no heading" {
    zoom=$(browse print_without "$SAVED" malloc)
    pdftotext -layout printed.pdf
    middle=$(((${zoom%-*} + ${zoom#*-}) / 2))
    middle=$((middle - middle % 10))
    grep -E "\<$((middle - 10))\>.* $middle\>|\<$middle\>.* $((middle + 10))\>" printed.txt
    grep -E 'Hidden: .*malloc' printed.txt
    sed -n 's|^<summary><b>\(.*\)</b>.*|\1|p' "$SAVED/report.html" | nonempty >headings
    awk '/^\f/ { print last } NF { $1 = $1; last = $0 }' printed.txt | nonempty >last-lines
    run -1 grep -xFf headings last-lines
}

@test "on a phone the names and the switches stay in view, and captions are legible" {
    browse a_phone_keeps_names_and_switches_in_view "$SAVED"
}

@test "on a phone no chart is cut off, and a finger selects a range" {
    browse nothing_is_cut_off_on_a_phone "$SAVED/report.html"
    browse a_finger_selects_a_range "$SAVED"
}

@test "the page follows a dark theme" {
    browse the_page_follows_a_dark_theme "$SAVED"
}

@test "a note on who leads follows the backends shown, and a table sorts by its figures" {
    browse notes_follow_the_backends_shown "$SAVED"
    browse tables_sort_by_their_figures "$SAVED"
}

@test "who breaks the budget worst, by how much and from which tick, is on the first screen" {
    quick heavy-churn -b pool,append,zone --ticks 100 --set warmup=0 --set live=5000 --set births=500 \
        --set deaths=500 --set budget.peak_rss_bytes=600000
    heaptick report out --format svg
    browse breaches_are_on_the_first_screen out append 600000
}

@test "without scripts the page shows gnuplot's charts" {
    browse without_scripts_gnuplot_draws "$SAVED"
}

@test "the browser tests notice a request and an error" {
    browse everything_draws "$SAVED/report.html"
    { cat "$SAVED/report.html" && echo '<img src="beside.png"><script>missing()</script>'; } >faulty.html
    run -1 browse everything_draws faulty.html
    [[ $output == *beside.png* && $output == *'missing is not defined'* ]]
}

@test "report draws chosen backends and a range of ticks, and refuses others" {
    cp -r "$SAVED" saved
    rm -r saved/charts
    heaptick report saved --format svg -b "append,$ODD" --ticks 100-150
    chart=saved/charts/heavy-churn-rss
    grep -q '>append<' $chart.svg
    run -1 grep '>malloc<' $chart.svg
    [ "$(awk '$1 ~ /^[0-9]+$/ { print $1 }' $chart.dat | sort -n | sed -n '1p;$p' | xargs)" = "100 150" ]
    [ "$(find saved/charts -name '*-heap-map.svg' | wc -l)" = 2 ]
    heaptick report saved --format svg -b all
    [ "$(find saved/charts -name '*-heap-map.svg' | wc -l)" = 7 ]
    refused 'no backend "zoen" (did you mean "zone"?)' heaptick report saved -b zoen
    refused "the run ends at tick 300" heaptick report saved --ticks 400-500
    refused "expected FIRST-LAST in order" heaptick report saved --ticks 9-3
    refused "two ticks or more" heaptick report saved --ticks 9-9
}

@test "a heap map has a frame at the peak" {
    printf '%s\n' 'ticks = 1000' 'live = 100' 'births = 0' 'deaths = 0' '[phase boom]' 'at = 503' 'births = 5000' \
        '[phase bust]' 'at = 504' 'kill = 99%' 'births = 0' >boom.ini
    quick boom.ini -b pool
    grep -q '^503,' "out/$(jq -r '.cases[0].heap_map.file' out/run.json)"
}

@test "compare --html draws the verdict and both runs, and leaves their folders alone" {
    quick birth-death -b pool,zone --ticks 20 --set live=500
    cp -r out base
    jq '.cases[0].metrics.peak_footprint_bytes *= 2' base/run.json >out/run.json
    find base out -printf '%p %T@\n' >before
    mkdir scratch
    TMPDIR=$PWD/scratch run -1 heaptick compare base out --html change.html
    find base out -printf '%p %T@\n' | diff before -
    rmdir scratch
    grep -q 'Failed: 1 regressed, 1 unchanged' change.html
    grep -q '<code>peak_footprint_bytes</code></td><td>regressed' change.html
    run -1 grep '>ratio</th>' change.html
    grep -q '0% (not judged)' change.html
    browse a_comparison_draws_both_runs_alike change.html zone
}

@test "a sweep's page starts with the sweep, and gives every point its finding" {
    draw --vary seed=1,2,3,4,5
    [ "$(grep -m1 '^## ' out/report.md)" = "## Across the sweep" ]
    [ "$(grep -c '^<summary><b>birth-death\[seed=.*Choose ' out/report.html)" = 5 ]
    [ "$(find out/charts -name '*-tradeoff.svg' | wc -l)" = 3 ]
    browse everything_draws out/report.html
}

@test "a sweep shades the span in which the winner changes" {
    quick birth-death -b pool,zone --ticks 20 --vary live=1000,4000
    jq '.cases |= map(.metrics.peak_rss_bytes =
        if (.label == "pool") == (.params.live | tostring == "1000") then 1e6 else 9e6 end)' out/run.json >planted
    mv planted out/run.json
    heaptick report out --format svg
    grep -E '^set object .* from +(first )?1000,.* to +(first )?4000,' out/charts/*sweep*rss*.gp
}

@test "the report's command repeats the run" {
    draw --set "title=it's \$HOME"
    eval "$(sed -n 's/^    //p' out/report.md) -o again"
    holds '.scenarios[].settings.live == "500"' again/run.json
    diff <(jq '.scenarios, .cases[].label' out/run.json) <(jq '.scenarios, .cases[].label' again/run.json)
    [ "$(grep -c -e '-o out' out/report.md)" = 0 ]
}

@test "without gnuplot the run is saved, and the message says how to draw it" {
    run -0 env PATH=/nowhere "$PROGRAMS/heaptick" run birth-death -b pool --ticks 1 --repeats 1 -o out
    [[ $output == *'gnuplot is not installed'*'"heaptick report out"'* ]]
    holds '.complete'
    grep -q 'Only pool was measured' out/report.html
    grep -q 'Only pool was measured' out/report.md
    heaptick report out --format svg
    grep -q '<svg' out/report.html
}
