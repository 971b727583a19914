#!/usr/bin/env bats
load common

setup_file() {
    heaptick run birth-death -b pool,malloc --ticks 20 --set warmup=0 --repeats 1 --no-report \
        -o "$BATS_FILE_TMPDIR/saved"
}

# Makes the runs r1 to r8 through a jq filter, in which `n` is the run's number.
plant() {
    for number in 1 2 3 4 5 6 7 8; do
        mkdir "r$number"
        jq "def n: $number; .warnings = [] | .commit = \"c$number\" | .started = \"2026-01-0${number}T00:00:00Z\" | $1" \
            "$BATS_FILE_TMPDIR/saved/run.json" >"r$number/run.json"
    done
}

@test "steps are named by commit, in order of time, and an outlier is none" {
    plant '.cases[].metrics.peak_footprint_bytes = (if n < 8 then 1000 else 1001 end) |
        .cases[0].metrics.total_ns = (if n < 5 then 1000 else 1500 end) + n |
        .cases[1].metrics.total_ns = (if n == 4 then 9000 else 1000 end)'
    run -0 heaptick history r8 r5 r6 r7 r1 r2 r3 r4 -o out
    [[ $output == "2 steps in 8 runs."*"History: out/history.html" ]]
    grep -E 'c5 +birth-death/pool +total_ns' <<<"$output"
    grep -E 'c8 +birth-death/pool +peak_footprint_bytes.*\+0.1%' <<<"$output"
    [ "$(grep -c '<svg' out/history.html)" = 4 ]
    grep -q '>c8<' out/charts/birth-death-total_ns.svg
    [ -s out/charts/birth-death-total_ns.png ]
    browse a_history_is_read_and_zoomed out/history.html birth-death-total_ns
}

@test "a changed scenario or machine is marked, and cases may come and go" {
    plant 'if n >= 3 then .scenarios[].settings.live = "7" | .cases[].metrics.births = 7 else . end |
        if n >= 6 then .machine.cpu = "other" | .cases[].metrics.births = 8 else . end |
        if n == 4 then del(.cases[0]) else . end |
        if n == 8 then .cases[0] |= (.status = "full" | .metrics.births = 1) else . end'
    run -0 heaptick history r? -o out --metric births
    [[ $output == "0 steps"*c3*"scenario changed: live"*c4*"now absent"*c6*"machine changed: cpu"*c8*"now full"* ]]
    grep -q 'machine changed' out/charts/birth-death-births.svg
}

@test "a change of options or a busy machine is not blamed on a commit" {
    plant 'if n >= 5 then .cases[1] |= (.options.trim = "5" | .metrics.peak_footprint_bytes = 9e6) |
        .cases[0].metrics.total_ns *= 3 | .warnings = ["The machine is busy with a game."] else . end'
    run -0 heaptick history r? -o out
    [[ $output == "0 steps"* ]]
    grep -E 'c5 +birth-death/malloc +options changed: trim' <<<"$output"
    [ "$(grep -c 'it was busy' <<<"$output")" = 4 ]
    grep -q 'busy with a game' out/history.html
}

@test "steps that come in a row each keep their label" {
    plant '.cases[0].metrics.peak_footprint_bytes = 1000 * pow(2; [[n - 3, 0] | max, 4] | min) |
        .commit = "a-rather-long-name-of-commit-\(n)"'
    run -0 heaptick history r? -o out --metric peak_footprint_bytes
    [[ $output == "4 steps"* ]]
    [ "$(grep -c '>step at a-rather' out/charts/birth-death-peak_footprint_bytes.svg)" = 4 ]
}

@test "labels fall back, and stay text" {
    plant 'if n == 1 then .commit = "<b>%s\"" else .commit = null end |
        .build.commit = (if n == 2 then "built" else null end)'
    heaptick history r1 r2 r3/ -o out --metric births
    grep -F '>r2<' out/charts/birth-death-births.svg
    grep -F '>r3<' out/charts/birth-death-births.svg
    grep -F '%s' out/charts/birth-death-births.svg
    run -1 grep -F '<b>%s' out/history.html
}

@test "run records the project's commit" {
    unset HEAPTICK_COMMIT GITHUB_SHA CI_COMMIT_SHA
    commit_seen() {
        rm -rf out
        quick birth-death -b pool --ticks 2 --set warmup=0 >/dev/null
        jq -r .commit out/run.json
    }
    [ "$(GIT_CEILING_DIRECTORIES=${PWD%/*} commit_seen)" = null ]
    git init -q
    git -c user.name=test -c user.email=test@example.org commit -q --allow-empty -m first
    [ "$(commit_seen)" = "$(git rev-parse HEAD)" ]
    [ "$(GITHUB_SHA=abc commit_seen)" = abc ]
    [ "$(GITHUB_SHA=abc HEAPTICK_COMMIT=v2 commit_seen)" = v2 ]
}

@test "bad input is refused, and only a history is drawn over" {
    plant .
    refused "needs -o" heaptick history r1
    refused 'did you mean "births"' heaptick history r1 -o out --metric birhts
    refused "no such run folder" heaptick history r1 r9 -o out
    refused "already holds files" heaptick history r1 -o r2
    heaptick history r1 -o out --metric births
    heaptick history r1 r2 -o out --metric births
    grep -q '>c2<' out/history.html
}
