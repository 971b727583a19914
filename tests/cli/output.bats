#!/usr/bin/env bats
load common

@test "a run ends with its table and its report, which can be drawn again" {
    heaptick run birth-death -b malloc,pool --ticks 20 >table 2>progress
    grep -Eq '^  (pool|malloc) .*s .*x \(.*-.*\) +(slower|level|undecided) .* .iB' table
    grep -Eq ' time / (pool|malloc) ' table
    tail -6 table | grep -q '^birth-death: Choose '
    grep -q 'timing round 6 of 6' progress
    run -1 grep -q $'[\r\033]' table progress
    local page folder chart
    page=$(sed -n 's/^Report: //p' table)
    folder=$(dirname "$page")
    holds 'all(.cases[]; .passes | length >= 6)' "$folder/run.json"
    mv "$folder/findings.json" first.json
    rm -r "$page" "$folder/charts"
    heaptick report "$folder"
    cmp first.json "$folder/findings.json"
    grep -q '<svg' "$page"
    for chart in tick-time rss fragmentation waste; do
        [ -s "$folder/charts/birth-death-$chart.svg" ]
        [ -s "$folder/charts/birth-death-$chart.png" ]
    done
}

@test "a terminal gets a progress bar, and colour unless NO_COLOR is set" {
    local command="heaptick run birth-death -b pool --ticks 5 --no-report"
    TERM=xterm NO_COLOR='' script -qec "$command" /dev/null >coloured
    TERM=xterm NO_COLOR=1 script -qec "$command" /dev/null >plain
    grep -q '% .* left' plain
    grep -q $'\033' coloured
    run -1 grep -q $'\033' plain
}
