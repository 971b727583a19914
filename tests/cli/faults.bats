#!/usr/bin/env bats
load common

plan=(birth-death -b "pool,evac" --ticks 20 --vary "live=100,200,300" --set births=20 --set deaths=20
    --repeats 1 --no-report)

# Starts a run whose second scenario hangs, and sets PARENT and WORKER.
start_stuck() {
    printf 'live = 10\nticks = 2\n' >first.ini
    printf 'live = 10\nticks = 9\n' >second.ini
    heaptick run first.ini second.ini -b "pool,$FIXTURES/faulty.so:fault=hang" --repeats 1 \
        --no-report -o out >said 2>&1 3>&- &
    PARENT=$!
    wait_until is_stuck
}

is_stuck() {
    grep -q 'second: memory pass' said && WORKER=$(pgrep -P "$PARENT") &&
        [[ $(ps -o stat= -p "$WORKER") == S* ]] && sleep 0.2 && [ "$(pgrep -P "$PARENT")" = "$WORKER" ]
}

is_gone() {
    [[ $(ps -o stat= -p "$1") != [RSD]* ]]
}

# Every file in "out" is one that the undisturbed run in "whole" has too.
has_no_leftovers() {
    comm -23 <(find out -type f -printf '%P\n' | sort) <(find whole -type f -printf '%P\n' | sort) |
        diff /dev/null -
}

ends_with() {
    local code=0
    wait "$PARENT" || code=$?
    [ "$code" = "$1" ]
}

@test "Ctrl-C or kill -9 keeps what had finished, says that it is not all, and leaves no worker" {
    local signal
    for signal in INT:130 TERM:130 KILL:137; do
        rm -rf out said
        start_stuck
        kill -"${signal%:*}" "$PARENT"
        ends_with "${signal#*:}"
        wait_until is_gone "$WORKER"
        holds '(.complete | not) and [.cases[] | .scenario, .status] == ["first", "ok", "first", "ok"]'
        heaptick export out --to csv >/dev/null
    done
}

@test "kill -9 of a worker costs only its case" {
    start_stuck
    kill -9 "$WORKER"
    ends_with 3
    holds '[.cases[].status] == ["ok", "ok", "ok", "crashed"] and (.cases[3].reason | test("SIGKILL"))'
}

@test "two runs started together do not collide" {
    start_stuck
    run -2 heaptick run "${plan[@]}" -o out --resume
    [[ $output == *"another heaptick is writing"* ]]
    kill "$PARENT"
    heaptick run "${plan[@]}" 3>&- &
    heaptick run "${plan[@]}"
    wait $!
    local folders=(results/*)
    [ ${#folders[@]} = 2 ]
    diff <(exact "${folders[0]}") <(exact "${folders[1]}")
}

@test "an unwritable folder is found before the work starts" {
    touch file
    refused "cannot make the folder file" heaptick run -o file/run
    refused "/proc/heaptick" heaptick run -o /proc/heaptick
    mkdir -m 555 locked
    local drop=()
    [ "$(id -u)" != 0 ] || drop=(setpriv --bounding-set=-dac_override)
    "${drop[@]}" true || skip "root cannot give up its right to write anywhere"
    refused "cannot write in locked: Permission denied" "${drop[@]}" heaptick run -o locked
}

@test "100 runs killed at random moments resume to the exact metrics of an undisturbed one" {
    local start=${EPOCHREALTIME//[.,]/} round code interrupted=0
    heaptick run "${plan[@]}" -o whole
    local span=$((${EPOCHREALTIME//[.,]/} - start))
    exact whole >expected
    RANDOM=1
    for ((round = 0; interrupted < 100 && round < 2000; round++)); do
        rm -rf out
        code=0
        timeout --foreground -s KILL "$((1 + RANDOM * span / 32768))e-6" \
            heaptick run "${plan[@]}" -o out >/dev/null 2>&1 || code=$?
        [ "$code" != 0 ] || continue
        interrupted=$((interrupted + 1))
        if grep -qs '"complete": true' out/run.json; then
            exact out | cmp expected -
        fi
        heaptick run "${plan[@]}" -o out --resume >log 2>&1 || { cat log && false; }
        exact out | cmp expected -
        has_no_leftovers
    done
    [ $interrupted = 100 ]
}

# starved N COMMAND... runs it with its Nth step of writing failing. Returns 1 if it has fewer.
starved() {
    rm -f flag
    code=0
    FAIL_NTH=$1 FAILED_FLAG=flag LD_PRELOAD=$FIXTURES/full_disk.so "${@:2}" >log 2>&1 || code=$?
    [ -e flag ]
}

@test "whichever write fails, the error is clear, and the run opens and resumes" {
    local nth code small=(birth-death -b pool --ticks 3 --vary "live=10,20" --repeats 1 --no-report)
    heaptick run "${small[@]}" -o whole
    exact whole >expected
    for ((nth = 1; ; nth++)); do
        rm -rf out
        starved $nth heaptick run "${small[@]}" -o out || break
        [[ $code == [23] ]]
        grep -q '^heaptick: cannot .* out.*No space left' log
        [ ! -e out ] || [ -z "$(find out -name '*.draft')" ]
        if [ -e out/run.json ]; then
            grep -q 'findings.json.*No space' log || grep -q '"complete": false' out/run.json
            heaptick export out --to chrome-trace >/dev/null 2>&1
        fi
        heaptick run "${small[@]}" -o out --resume >/dev/null 2>&1
        exact out | cmp expected -
        holds 'length == 2' out/findings.json
        has_no_leftovers
    done
    [ $nth -gt 40 ]
}

@test "whichever write of a report or a merge fails, the run and the old page are intact" {
    local nth code program
    quick birth-death -b pool --ticks 3 --set live=10
    program=$(command -v heaptick)
    PATH=/no/gnuplot "$program" report out || true
    cp -r out before
    for ((nth = 1; ; nth++)); do
        starved $nth env PATH=/no/gnuplot "$program" report out || break
        [ "$code" = 3 ]
        grep -q 'No space left' log
        diff -r before out
    done
    [ $nth -gt 40 ]
    for ((nth = 1; ; nth++)); do
        rm -rf merged
        starved $nth heaptick merge out -o merged || break
        grep -q 'No space left' log
        [ ! -e merged/run.json ] || diff <(exact merged) <(exact out)
    done
    [ $nth -gt 15 ]
    diff -r before out
}

@test "the caller's locale and ~/.gnuplot change nothing" {
    echo 'set print "~/was-read"; set decimalsign ","' >.gnuplot
    HOME=$PWD gnuplot </dev/null
    rm was-read
    quick birth-death -b pool --ticks 5 --set size=1.5KiB
    heaptick report out >plain
    cp -r out before
    mkdir locales
    localedef -i de_DE -f UTF-8 "$PWD/locales/de_DE.UTF-8" || skip "there are no locale sources"
    export HOME=$PWD LOCPATH=$PWD/locales LC_ALL=de_DE.UTF-8 GNUTERM=dumb
    [ "$(env printf %.1f 1)" = 1,0 ]
    heaptick report out | cmp plain -
    diff -r before out
    [ ! -e was-read ]
    heaptick run birth-death -b pool --ticks 5 --set size=1.5KiB --repeats 1 --no-report -o german
    diff <(exact before) <(exact german)
}

@test "paths may have spaces, quotes, commas and a leading dash" {
    local odd="-a b,\"c\" 'd' \$(e) %s"
    printf 'live = 10\nticks = 3\n' >"./$odd.ini"
    printf 'tick,op,id,size\n1,alloc,a,8\n' >"./$odd 2.csv"
    cp "$FIXTURES/slow.so" "./$odd.so"
    heaptick run -b "pool,./$odd.so" --repeats 1 --with hyperfine -o "$odd" -- "$odd.ini" "$odd 2.csv"
    holds '[.cases[].status] == ["ok", "ok", "ok", "ok"]' "./$odd/run.json"
    heaptick compare --markdown "$odd.md" -- "$odd" "$odd"
    heaptick export --to csv -o "$odd.out" -- "$odd"
    heaptick history -o "$odd history" -- "$odd"
    heaptick record -o "$odd.trace" -- ls
    heaptick trace -- "$odd.trace"
    [ -s "./$odd.md" ]
    [ -s "./$odd.out" ]
    [ -s "./$odd/report.html" ]
}

@test "a busy machine gets a warning that says what to do" {
    local loop loops=()
    for ((loop = 0; loop <= $(nproc --all); loop++)); do
        timeout 60 yes >/dev/null 3>&- &
        loops+=($!)
    done
    sleep 0.2
    run -0 quick birth-death -b pool --ticks 2
    kill "${loops[@]}"
    [[ $output == *"machine is busy"*"Close other programs"* ]]
    holds '.warnings | any(test("busy"))'
}
