#!/usr/bin/env bats
# A user's own program as a scenario. tests/programs/game.c reads its own figures into "readings".
# shellcheck disable=SC2016
load common
load programs

MIB=1048576

setup_file() {
    build_game
}

# reading LIBRARY FIELD prints what the game last read under that malloc.
reading() {
    grep "$1" readings | tail -1 | cut -d' ' -f"$2" | nonempty
}

# A script that counts its runs in $n, from 1, and then does as the lines say.
counting_script() {
    rm -f runs
    script counting 'echo >>runs' 'n=$(wc -l <runs)' "$@"
}

@test "RSS and page faults are the whole process's, as it reads them itself, under each malloc" {
    quick -b malloc,jemalloc -- "$GAME" 6 keep@2 read@5
    local index=0 library
    for library in libc.so libjemalloc.so; do
        holds ".cases[$index] | (.malloc_path | contains(\"$library\")) and
            (.metrics.peak_rss_bytes / $(reading $library 2) - 1 | fabs) < 0.05 and
            (.metrics.page_faults / $(reading $library 3) - 1 | fabs) < 0.05"
        index=$((index + 1))
    done
    [ "$(at 2 page_faults)" -ge $((64 * MIB / $(getconf PAGESIZE))) ]
    [ "$(at 3 page_faults)" -lt 100 ]
}

@test "memory that lives inside one frame counts in its peak, and breaks a budget" {
    once --enforce --set budget.peak_rss_bytes=100MiB -- "$GAME" 6 spike@3
    [ "$(at 3 peak_rss_bytes)" -ge $((63 * MIB)) ]
    [ "$(at 3 rss_bytes)" -lt $((32 * MIB)) ]
    [ "$(at 4 peak_rss_bytes)" -lt $((32 * MIB)) ]
    run -1 once --enforce --set budget.peak_rss_bytes=32MiB -- "$GAME" 6 spike@3
}

@test "a no-break space inside an argument reaches the program, however the command is given" {
    local gap=$'\xc2\xa0'
    script lister 'echo "$#:$1" >>arguments' "exec '$GAME' 3"
    printf '%s\n' "command$gap=$gap./lister a${gap}b" >game.ini
    once game.ini
    once game.ini --set "command=./lister a${gap}b"
    once -- ./lister "a${gap}b"
    [ "$(sort -u arguments)" = "1:a${gap}b" ]
}

@test "a slow frame breaks a budget of time" {
    run -1 once --enforce --set budget.tick_p99_ns=16.6ms -- "$GAME" 6 sleep@3
    [[ $output == *tick_p99_ns* ]]
}

@test "holes are seen, and trim gives them back" {
    quick -b malloc,malloc:trim=1:as=trimmed -- "$GAME" 6 holes@1
    [ "$(at 1 hole_bytes)" -ge $((60 * MIB)) ]
    [ "$(at 4 rss_bytes)" -ge $((64 * MIB)) ]
    [ "$(at 4 rss_bytes trimmed)" -lt $((32 * MIB)) ]
}

@test "lib= and conf= reach the program" {
    script launcher 'echo "$MALLOC_CONF" >>confs' 'exec "$@"'
    quick -b "jemalloc:conf=narenas:3,malloc:lib=$FIXTURES/bump_malloc.so" -- ./launcher "$GAME" 3 read@1
    holds 'all(.cases[]; .status == "ok") and (.cases[1].metrics | unknown("mean_fragmentation"))'
    [ "$(grep -c bump_malloc readings)" = 2 ]
    [ "$(grep -c narenas:3 confs)" = "$(grep -c libjemalloc readings)" ]
}

@test "the monitor exports no allocation function" {
    nm -D --defined-only "$BUILD/heaptick-monitor.so" | cut -d' ' -f3 >symbols
    [ "$(<symbols)" = ht_recorder_mark ]
}

@test "compare, history, export and report take a program's runs" {
    script level 'exec "$GAME" 6 $EXTRA'
    once -- ./level
    mv out base
    EXTRA=keep@2 once -- ./level
    heaptick compare base base
    run -1 heaptick compare base out
    [[ $output == *peak_rss_bytes* ]]
    heaptick history base out -o history --metric peak_rss_bytes
    [ -s history/history.html ]
    heaptick export out --to csv >all.csv
    grep -q ",page_faults,.*$(jq .cases[0].metrics.page_faults out/run.json)" all.csv
    local format
    for format in gbench github-action bencher chrome-trace; do
        heaptick export out --to $format | jq -e 'length > 0'
    done
    heaptick report out --format svg
    grep -q 'ht_mark_tick' out/*.html
}

@test "a sweep over a program is run in shards, merged and resumed" {
    script level 'exec "$GAME" "$FRAMES"'
    local part plan=(-b malloc --repeats 1 --no-report --vary "environment=FRAMES=4,FRAMES=7")
    for part in 1 2; do
        heaptick run "${plan[@]}" --shard $part/2 -o shard$part -- ./level
    done
    heaptick merge shard1 shard2 -o merged --no-report
    holds '[.scenarios[].program.frames] == [4, 7]' merged/run.json
    heaptick run "${plan[@]}" -o whole -- ./level
    cp -r whole out
    jq '.complete = false | .cases |= .[:1] | .scenarios |= (to_entries[:1] | from_entries)' \
        whole/run.json >out/run.json
    run -2 heaptick run "${plan[@]}" -o out --resume -- ./level other
    heaptick run "${plan[@]}" -o out --resume -- ./level
    holds ".complete and [.scenarios[].program.frames] == [4, 7] and
        .cases[0].metrics == $(jq -c '.cases[0].metrics' whole/run.json)"
}

@test "a scenario file gives the command, folder, environment, input and exit code" {
    mkdir -p project/data
    echo typed >project/keys
    script project/data/start 'printf "[%s]" "$@" "$LEVEL" "$(cat)" >seen' '"$GAME" 3' 'exit 7'
    cat >project/game.ini <<'END'
command = ./start "two words" 'a "b"' $HOME * "" # a comment
folder = data
environment = LEVEL="the boss"
input = keys
exit_code = 7
END
    once project/game.ini
    holds '.cases[0].status == "ok" and .scenarios.game.program.exit_code == 7'
    [ "$(<project/data/seen)" = '[two words][a "b"][$HOME][*][][the boss][typed]' ]
    run -3 once project/game.ini --set exit_code=0
    [[ $output == *"exit code 7, and not 0"* ]]
    script other 'exec "$GAME" 5'
    once project/game.ini --set executable=./other --set exit_code=0
    holds '.scenarios.game.program.frames == 5'
}

@test "a command's words reach it as they are, with no shell" {
    local words=('$(touch made)' '; touch made' '>made' '*' '' '#' "it's" $'a\nb\xff' --ticks "\\")
    script show 'printf "[%s]" "$@" >seen' 'exec "$GAME" 3'
    once -- ./show "${words[@]}"
    printf '[%s]' "${words[@]}" | cmp - seen
    [ ! -e made ]
}

@test "after --, a scenario file, a built-in scenario and a trace keep their meaning" {
    heaptick show birth-death >game.ini
    heaptick record -o recorded -- "$GAME" 5
    chmod +x game.ini recorded
    script birth-death 'exit 1'
    local word
    for word in game.ini birth-death recorded; do
        PATH=$PWD:$PATH once --ticks 3 -- $word
        holds '.cases[0].status == "ok" and .scenarios[].workload != "program"'
    done
}

@test "the program is found behind a launcher that execs it, waits for it or leaves it running" {
    local line
    for line in 'exec "$@"' '"$@"; true' '"$@" &'; do
        script launcher "$line"
        rm -rf out
        quick -b jemalloc -- ./launcher "$GAME" 5 keep@1
        holds '(.scenarios[].program | .process == "game" and .frames == 5) and (.cases[0] |
            (.malloc_path | contains("jemalloc")) and .metrics.peak_rss_bytes >= 64 * 1048576)'
    done
}

@test "a program that its launcher leaves running is waited for, however long it loads" {
    script launcher '"$@" &'
    once -- ./launcher "$GAME" 5 keep@0 sleep@0{,,,,,,,,,,}
    holds '.cases[0].status == "ok" and .scenarios[].program.frames == 5'
}

@test "of two runs of a program in one command, the one with more frames is measured" {
    local line
    for line in '"$GAME" 2; "$GAME" 9' '"$GAME" 9; "$GAME" 2'; do
        script launcher "$line"
        once -- ./launcher
        holds '.scenarios[].program.frames == 9'
    done
}

@test "the first run is discarded" {
    script cached '[ -e cache ] && exec "$GAME" 5' 'touch cache' 'echo building' 'exec "$GAME" 9 keep@1'
    run -0 once -- ./cached
    [[ $output == *"Same work"* ]]
    holds '.scenarios[].program.frames == 5 and .cases[0].metrics.peak_rss_bytes < 32 * 1048576'
}

@test "passes that differ in frames, output or exit code are pointed out" {
    counting_script 'exec "$GAME" $((n + 3))'
    run -0 once -- ./counting
    [[ $output == *"differ in their frame counts (5 to 6)"* ]]
    counting_script 'echo $n' 'exec "$GAME" 3'
    run -0 once -- ./counting
    [[ $output == *"differ in their output"* ]]
    counting_script '"$GAME" 3' 'exit $((n % 2))'
    run -0 once -- ./counting
    [[ $output == *"differ in their exit codes (0 and 1)"* ]]
}

@test "ab tells two mallocs apart under one program" {
    script level 'case $LD_PRELOAD in *jemalloc*) exec "$GAME" 3 sleep@1 ;; esac' 'exec "$GAME" 3'
    run -1 heaptick ab malloc jemalloc -- ./level
    [[ $output == *"slower: new / base"* ]]
}

@test "ab tells two builds of a program apart" {
    script old 'exec "$GAME" "$@" sleep@1'
    run -0 heaptick ab --base-exe ./old -- "$GAME" 3
    [[ $output == *"faster: new / base"* ]]
}
