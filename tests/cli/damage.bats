#!/usr/bin/env bats
load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -r "$ROOT/tests/samples/run-1" good
    cp -r good bad
    SERIES=$(jq -r '.cases[4].series' good/run.json)
}

edit() {
    jq "$1" good/run.json >bad/run.json
}

# These commands read a run's series, and not only its run.json.
all_readers_of_series_say() {
    run -2 heaptick report bad
    [[ ${lines[-1]} == *"$1"* ]]
    refused "$1" heaptick export bad --to chrome-trace
    refused "$1" heaptick merge bad -o out
}

all_readers_say() {
    all_readers_of_series_say "$1"
    refused "$1" heaptick compare good bad
    refused "$1" heaptick compare bad good
    refused "$1" heaptick export bad --to bencher
    refused "$1" heaptick history good bad -o out
    refused "$1" heaptick run birth-death -o bad --resume
}

@test "a run.json that is cut off, edited or newer gets a clear message from every command" {
    head -c 3000 good/run.json >bad/run.json
    all_readers_say "cut off or damaged"
    edit '.format = 2'
    all_readers_say "upgrade heaptick"
    edit '.cases[1].metrics.births = "many"'
    all_readers_say 'case 2: the metric "births"'
    edit 'del(.cases[0].checksum)'
    all_readers_say '"checksum" is missing'
    edit '.scenarios[].ticks = 4000000000'
    all_readers_say 'ticks'
    edit '.scenarios[].warmup = 12'
    all_readers_say 'warmup'
    edit 'del(.cases[3:])'
    all_readers_say 'has no case'
}

@test "a series that is cut off or missing is named" {
    head -n 5 "good/$SERIES" >"bad/$SERIES"
    all_readers_of_series_say "zone.csv: cut off"
    rm "bad/$SERIES"
    all_readers_of_series_say "zone.csv: No such file"
}

@test "paths inside a run cannot reach outside its folder" {
    local path
    for path in "../good/$SERIES" "$PWD/good/$SERIES"; do
        edit ".cases[4].series = \"$path\""
        all_readers_of_series_say "leads outside"
    done
    edit .
    ln -sf "$PWD/good/$SERIES" "bad/$SERIES"
    all_readers_of_series_say "leads outside"
    mkdir elsewhere
    ln -s ../elsewhere good/charts
    run -3 heaptick report good
    [ -z "$(ls elsewhere)" ]
}

# In 64 MiB of address space and two seconds of processor time.
frugally() {
    (ulimit -v 65536 -t 2 && exec heaptick "$@")
}

@test "past a limit the refusal is quick and needs little memory" {
    skip_if_sanitized "ASan reserves terabytes of address space"
    refused "is not between 1 and 10" frugally run --ticks 1e12
    refused "is not between 0 and 100" frugally run birth-death --set live=1e12
    refused "2GiB" frugally run birth-death --set size=1TiB
    refused "at most 1000" frugally run birth-death --vary "live=$(seq -s, 100)" --vary "seed=$(seq -s, 100)"
    truncate -s 40G huge.ini huge.trace bad/run.json
    refused "limit of 1MiB" frugally run huge.ini
    refused "limit of 32GiB" frugally run huge.trace
    refused "limit of 256MiB" frugally report bad
    printf '\x28\xb5\x2f\xfd\xc0\x00\x00\x00\x00\x00\x10\x00\x00\x00' >declared
    refused "limit of 32GiB" frugally trace declared
    { echo '= Start' && head -c 200M /dev/zero | tr '\0' x; } | zstd >long
    refused "long:2: the line is longer" frugally trace long
    { echo '= Start' && head -c 200M /dev/zero | tr '\0' '\n'; } | zstd >blank
    refused "in a row are empty" frugally trace blank
    printf 'tick,op,id,size\n1,alloc,a,3GiB\n' >large.csv
    refused "past the limit of 2GiB; max_size" frugally run large.csv
}
