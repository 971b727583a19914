#!/usr/bin/env bats
load common

# shellcheck disable=SC2016
ODD='="a'\''`b`_c_<script>|Ж日'

# Opens a copy of the page, and leaves what probe.js saw in seen.json and the console in console.log.
# The copy's policy turns any request into a console error, without letting it out.
browse() {
    local browser policy flags=()
    browser=$(command -v chromium) || skip "chromium is not installed"
    [[ $browser != /snap/* ]] || skip "a snap's chromium cannot read the tests' folder"
    [ "$(id -u)" != 0 ] || flags=(--no-sandbox)
    policy="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:"
    {
        sed "s|^<head>|&<meta http-equiv=\"Content-Security-Policy\" content=\"$policy\">|" "$1"
        printf '<script>%s</script>\n' "$(cat "$BATS_TEST_DIRNAME/probe.js")"
    } >probed.html
    HOME=$PWD timeout 120 "$browser" "${flags[@]}" --headless --disable-gpu --disable-quic \
        --no-first-run --disable-background-networking --disable-component-update --disable-sync \
        --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$PWD/profile" \
        --window-size=500,900 --enable-logging=stderr --dump-dom "file://$PWD/probed.html" \
        >dom.html 2>browser.log
    grep ':CONSOLE' browser.log >console.log || true
    sed -n 's/^SEEN //p' dom.html | base64 -d >seen.json
    cat console.log seen.json
    [ -s seen.json ]
}

draw() {
    quick birth-death -b "pool:as=$ODD,zone" --ticks 20 --set live=500 "$@"
    heaptick report out --format svg
}

@test "in a browser the page asks for nothing, logs nothing, and hides and shows a backend" {
    draw
    browse out/report.html
    [ ! -s console.log ]
    [ "$(jq -r '.names[0]' seen.json)" = "$ODD" ]
    holds '.folded == 0 and .overflow == 0' seen.json
    holds '[.before[][]] | length == 8 and all(. > 0)' seen.json
    holds '(.hidden[0] | all(. == 0)) and .hidden[1] == .before[1] and .after == .before' seen.json
}

@test "the browser test notices a request and an error" {
    draw
    echo '<img src="beside.png"><script>missing()</script>' >>out/report.html
    browse out/report.html
    grep -q 'beside.png' console.log
    grep -q 'missing is not defined' console.log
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
    grep -q '<td>peak_footprint_bytes</td><td>regressed' change.html
    browse change.html
    [ ! -s console.log ]
    holds '.before[0].curves > 0 and .hidden[0].curves == 0' seen.json
}

@test "a sweep's page starts with the sweep, and gives every point its finding" {
    draw --vary seed=1,2,3,4,5
    [ "$(grep -m1 '^## ' out/report.md)" = "## Across the sweep" ]
    [ "$(grep -c '^<summary><b>birth-death\[seed=.*Choose ' out/report.html)" = 5 ]
    [ "$(find out/charts -name '*-tradeoff.svg' | wc -l)" = 3 ]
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
