#!/usr/bin/env bats
load common

# bad TEXT LINE... expects a file of those lines to be refused with TEXT.
bad() {
    printf '%s\n' "${@:2}" >boss.ini
    refused "$1" quick boss.ini
}

@test "a mistake in a scenario file names the file, the line and the cause" {
    bad 'boss.ini:2: unknown key "birhts" (did you mean "births"?)' 'live = 5' 'birhts = 1'
    bad 'boss.ini:1: live: "1,5" is ambiguous' 'live = 1,5'
    bad 'boss.ini:1: live: "-5" is negative' 'live = -5'
    bad 'boss.ini:1: ticks:' 'ticks = 99999999999999999999999'
    bad 'boss.ini:1: ticks: 0 is not between' 'ticks = 0'
    bad 'boss.ini:2: "Live" is repeated from line 1' 'live = 5' 'Live = 6'
    bad 'boss.ini:2: unknown section "tabel" (did you mean "table"?)' 'live = 5' '[tabel entities]'
    bad 'boss.ini:2: unknown table "things"' 'live = 5' '[table things]'
    bad 'boss.ini:3: at: tick 11 is past the end' 'ticks = 10' '[phase late]' 'at = 11'
    bad 'boss.ini:2: [phase late] needs "at"' 'ticks = 10' '[phase late]'
    bad 'boss.ini:2: warmup: 10 leaves none' 'ticks = 10' 'warmup = 10'
    bad 'boss.ini:1: unknown workload "chrun"' 'workload = chrun'
    bad 'boss.ini:1: size: the shares add up to 90%' 'size = 50% 8, 40% 16'
    bad 'boss.ini:2: on_full has no effect' '[table entities]' 'on_full = drop'
    bad 'boss.ini:2: unknown backend "poll"' '[table entities]' 'backend = poll'
    bad 'boss.ini:2: zone:budget:' '[backend zone]' 'budget = lots'
    bad 'boss.ini:2: tick_p99_ns: "2" needs a unit' '[budget]' 'tick_p99_ns = 2'
    bad 'boss.ini:1: expected "key = value"' 'just words'
    bad 'boss.ini: the file has no keys' '# nothing'
}

@test "a mistake on the command line names the flag and the cause" {
    refused 'unknown backend "poool" (did you mean "pool"?)' quick -b poool
    refused 'zone has no option "budgte"' quick -b zone:budgte=1
    refused 'both called "zone"' quick -b zone,zone:budget=auto
    refused '--set lvie=5: unknown key "lvie"' quick --set lvie=5
    refused '--set live: expected KEY=VALUE' quick --set live
    refused '--ticks many: ticks: expected a count' quick --ticks many
    refused 'no backend of this run is called "zone"' quick -b pool --set backend.zone.budget=0
    refused '(did you mean "die-off"?)' quick die-of
    refused 'none.ini: No such file' quick none.ini
    refused '(did you mean "--repeats"?)' quick --repeat 3
    refused '--with: unknown value "hyperfin"' quick --with hyperfin
    refused 'unknown command "rnu"' heaptick rnu
    refused 'no such run folder' heaptick report nowhere
}

@test "a file reads the same however it was typed or saved" {
    printf 'title = C# boss\nlive = 100000\nsize = 4096\n[phase wipe]\nat = 500\nkill = 90%%\n' >clean.ini
    printf '\xef\xbb\xbf  Title = "C# boss" ; why\r\n\tLIVE=1e5 # many\r\nsize :\xc2\xa04 kb\r\n\r\n' >messy.ini
    printf '# %05000d\r\n[ Phase wipe ] # late\r\n  at = 0.5k\r\n  kill = 0.9' 0 >>messy.ini
    iconv -f UTF-8 -t UTF-16LE messy.ini >notepad.ini
    heaptick show clean.ini >expected
    grep -qx 'size = 4KiB' expected
    heaptick show messy.ini | diff expected -
    heaptick show notepad.ini | diff expected -
}

@test "UTF-16 without a byte order mark is refused, with what to do" {
    local advice='UTF-16 without a byte order mark, save it as UTF-8' encoding
    quick birth-death -b pool --ticks 5
    mv out saved
    mv saved/run.json run.json
    for encoding in UTF-16LE UTF-16BE; do
        echo 'live = 100' | iconv -f UTF-8 -t "$encoding" >wide.ini
        refused "wide.ini: not a text file: it holds zero bytes; if it is $advice" quick wide.ini
        iconv -f UTF-8 -t "$encoding" run.json >saved/run.json
        refused "$advice" heaptick export saved --to csv
    done
    iconv -f UTF-8 -t UTF-16 run.json >saved/run.json
    heaptick export saved --to csv | grep pool
}

@test "--set reaches the scenarios that have its key, tables and backends too" {
    run -0 quick birth-death event-log -b zone --ticks 10 --set live=100 \
        --set table.entities.capacity=150 --set table.entities.on_full=drop --set backend.zone.budget=0
    [[ $output == *"--set live=100 does not apply to event-log"* ]]
    holds '.cases[0] | .options.budget == "0" and .metrics.peak_live_bytes == 150 * 32
        and .metrics.dropped == 4500 and .metrics.moved_bytes == 0'
}

@test "an existing run is never overwritten" {
    quick birth-death -b pool --ticks 5
    cp out/run.json before.json
    run -2 quick birth-death -b dense --ticks 5
    [[ $output == *"never overwritten"* ]]
    cmp before.json out/run.json
}

@test "list and show cover every name, and a shown scenario runs as a file" {
    local name
    for name in $(heaptick list | awk '/^  / && $1 !~ /^(backend|workload|scenario)$/ { print $1 }' | nonempty); do
        heaptick show "$name" >shown
        [ -s shown ]
    done
    heaptick show zone | grep -q 'budget.*auto'
    heaptick show mixed-sizes >mine.ini
    quick mine.ini mixed-sizes -b pool --ticks 5
    holds '.cases[0].id == "mine/pool" and .cases[0].checksum == .cases[1].checksum'
}
