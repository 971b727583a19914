#!/usr/bin/env bats
# heaptick profile, and the advice that follows from its folder.
# shellcheck disable=SC2016
load common
load programs

# A profile with every step in it, of which the tests of advice take copies. Its trial fails, so
# that its arena is tried in the replay.
setup_file() {
    export GAME=$BATS_FILE_TMPDIR/my_game
    compile profiled "$GAME" -g
    cd "$BATS_FILE_TMPDIR" || return
    whole >whole.txt
}

# shellcheck disable=SC2120 # `run` passes them
whole() {
    heaptick profile --no-report -o out --repeats 6 -b tcmalloc "$@" -- "$GAME" 100 leak spike fragile </dev/null
}

brief() {
    heaptick profile --no-report -o out --quick "$@"
}

line_of() {
    grep -n "$1" "$ROOT/tests/programs/profiled.c" | cut -d: -f1 | nonempty
}

# set_ticks NS FILE... makes every timed tick of these series take so long.
set_ticks() {
    local file
    for file in "${@:2}"; do
        awk -F, -v OFS=, -v ns="$1" 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "tick_ns") c = i }
            NR > 1 && $c != "" { $c = ns } 1' "$file" >series.csv
        mv series.csv "$file"
    done
}

# advise_on SAVINGS SPEED advises on set times. A real frame takes 1 ms and a replayed one 0.2 ms.
# In round n the arena saves the nth of SAVINGS nanoseconds, and tcmalloc takes SPEED times glibc's time.
advise_on() {
    rm -rf out
    cp -R "$BATS_FILE_TMPDIR/out" .
    jq --argjson speed "$2" --argjson savings "[${1// /,}]" 'del(.cases[].passes[].judged)
        | .cases[] |= (. as $case | reduce range(6) as $round (.; .passes[$round].metrics.total_ns = 100 *
            if $case.is_program then 1e6 * (if $case.label == "malloc" then 1 else $speed end)
            else 2e5 - (if $case.label == "malloc" then 0 else $savings[$round] end) end))' \
        "$BATS_FILE_TMPDIR/out/run.json" >out/run.json
    set_ticks 1000000 out/my_game-program*/malloc.csv
    run -0 whole --resume
}

@test "a profile holds the trace, both scenarios, and advice with function and line" {
    cp -R "$BATS_FILE_TMPDIR"/{out,whole.txt} .
    holds '.complete and .plan.scenarios == ["my_game", "my_game-program"]'
    holds '[.cases[].label] == ["malloc", "malloc+arena-draw_labels", "tcmalloc", "malloc"]'
    holds ".my_game.advice | map(select(.kind == \"growth\")) | length == 1 and (.[0] | .function == \"cache_glyph\"
        and .line == $(line_of 'malloc(LEAK_BYTES') and (.growth_bytes_per_tick | . > 4000 and . < 4200))" out/findings.json
    holds '.my_game.advice | map(select(.kind == "spike")) | any(.function == "decode_chunk" and .tick == 40)' out/findings.json
    grep "KiB a frame from frame [0-9]*, with no sign of stopping: 8[2-6]. MiB an hour at 60 Hz" whole.txt
    grep "own output" out/output.log
    run -1 grep "own output" whole.txt
}

@test "report gives the same advice, and the scenario reruns, after the folder is moved" {
    cp -R "$BATS_FILE_TMPDIR/out" moved
    heaptick report moved --format svg >report.txt
    diff <(sed -n '/^100 frames/,$p' "$BATS_FILE_TMPDIR/whole.txt" | nonempty) <(sed -n '/^100 frames/,$p' report.txt | nonempty)
    cmp moved/findings.json "$BATS_FILE_TMPDIR/out/findings.json"
    quick moved/my_game.ini
    holds '[.cases[].label] == ["malloc", "malloc+arena-draw_labels"]'
}

@test "a saving is a share of the real frame" {
    advise_on '49000 50000 50000 50000 50000 51000' 1
    holds ".my_game.advice[0] | .kind == \"arena\" and .line == $(line_of 'labels.index. = malloc') and
        (.saves_ns_per_tick - 50000 | fabs) < 50 and (.saves_share * 1000 | round) == 50 and .share_of == \"program\" and
        .tried_in == \"replay\" and (.how | test(\"ht_arena_alloc\"))" out/findings.json
    [[ $output == *"median 1.00 ms. 201 allocations a frame, which take at most 20% of the frame's time"* ]]
    [[ $output == *"Saves 50.0 us a frame (5.0%"*"in a replay"* ]]
    holds '.my_game.advice | all(.kind != "malloc")' out/findings.json
}

@test "a site with a few objects that outlive their frame gets no arena" {
    brief -- "$GAME" 100 keeps
    holds '(.sites[0] | .place.function == "draw_labels" and .survivors == 5)
        and ([.habits[].kind | select(test("arena"))] == [])' out/profile.json
}

@test "noise, a small gain and a loss are not advised" {
    local case
    for case in '120000 -100000 150000 -90000 190000 50000|may be noise' \
        '900 900 900 901 901 901|too little to matter' '-50000 -50000 -50000 -50000 -50000 -50000|loses 50.0 us'; do
        advise_on "${case%|*}" 1.2
        holds '.my_game.advice | all(.kind == "growth" or .kind == "spike")' out/findings.json
        [[ $output == *"Tried, and not advised"*"${case#*|}"*"tcmalloc"*"20% slower"* ]]
    done
}

@test "a stall of the machine in one round hides no saving" {
    advise_on '50000 -500000 50000 50000 50000 50000' 1
    holds '.my_game.advice[0] | .kind == "arena" and .saves_ns_per_tick_low > 30000' out/findings.json
}

@test "a malloc is advised from the program's own run, in its rank" {
    advise_on '20000 20000 20000 20000 20000 20000' 0.8
    holds '.my_game.advice | .[0].backend == "tcmalloc" and .[0].saves_ns_per_tick == 200000 and .[1].kind == "arena"' out/findings.json
}

@test "nothing is worth changing in a game that allocates nothing in play" {
    run -0 heaptick profile --no-report -o out --repeats 1 -b malloc -- "$GAME" 50 idle
    [[ $output == *"Nothing here is worth changing."* ]]
    holds '.my_game | .advice == [] and .advice_was_tried' out/findings.json
}

@test "--quick tries nothing, and does not claim that nothing is worth changing" {
    run -0 brief -- "$GAME" 50
    [[ $output == *"No change was tried"* && $output != *"worth changing"* ]]
    holds '[.cases[].id] == ["my_game/malloc"]'
    holds '.my_game.advice_was_tried == false' out/findings.json
}

@test "a first run that builds a cache is recorded again" {
    run -0 brief -- "$GAME" 50 cold
    [[ $output == *"This profile is of the third"* ]]
    holds '.scenarios.my_game.trace.allocations < 11000'
}

@test "a program that cannot be run again is not, and the advice says why" {
    profile_says() {
        rm -rf out runs
        run -0 heaptick profile --no-report -o out --repeats 1 "${@:3}"
        [[ $output == *"$1"* ]]
        [ "$(<runs)" = "$2" ]
        holds '.scenarios | keys == ["my_game"]'
    }
    profile_says "does not repeat" xxx -- "$GAME" 50 erratic
    holds '.scenarios.my_game.trace.allocations < 11000'
    profile_says "own output" x --once -- "$GAME" 50
    profile_says "through a pipe" x -- "$GAME" 50 reads < <(echo abc)
    profile_says "neither frames nor an end" x --duration 200ms -- "$GAME" 1000000 slow frameless
}

@test "input from a file reaches every run, and --duration bounds an endless game" {
    echo abc >input
    heaptick profile --no-report -o out --repeats 1 -b malloc --duration 300ms -- "$GAME" 1000000 slow reads <input
    holds '.scenarios["my_game-program"] | .settings.input == "input" and .program.frames < 400'
}

@test "a trace is profiled with no program, and shares are said to be of the recording" {
    cp "$BATS_FILE_TMPDIR/out/my_game.trace" other.trace
    run -0 heaptick profile --no-report -o out --repeats 1 --frames 51-70 other.trace
    [[ $output == *"20 frames (51 to 70)"*"of a recorded frame"*"too few rounds"*"not a trace"* ]]
    cmp other.trace out/my_game.trace
    holds '.my_game.advice | map(select(.kind != "growth")) == []' out/findings.json
    rm -r out
    run -0 brief --phase "second half" other.trace
    [[ $output == *"(second half, 50 to 100)"* ]]
}

@test "a failure keeps the trace, and --resume does not record it again" {
    run -3 brief -- "$GAME" 50 frameless fails
    [[ $output == *"ended with code 7"*"--exit-code 7"* ]]
    cp out/my_game.trace first.trace
    run -2 brief --resume -- "$GAME" 51 frameless fails
    run -0 brief --resume --exit-code 7 -- "$GAME" 50 frameless fails
    [[ $output == *"No frames"* ]]
    cmp first.trace out/my_game.trace
    holds '.complete'
}

@test "--enforce holds the program as it is to the budget" {
    printf '[budget]\ntick_births_max = 0\n' >budget.ini
    brief --scenario budget.ini --enforce -- "$GAME" 50 idle
    rm -r out
    run -1 brief --scenario budget.ini --enforce -- "$GAME" 50
    [[ $output == *tick_births_max* ]]
    rm -r out
    run -3 brief --scenario budget.ini --enforce -- "$GAME" 50 idle fails
    rm -r out
    run -1 brief --set budget.tick_p50_ns=500us --enforce -- "$GAME" 20 slow
    rm -r out
    run -3 brief --once --set budget.tick_p50_ns=1s --enforce -- "$GAME" 20
}

@test "bad usage is refused before the program runs" {
    local trace=$BATS_FILE_TMPDIR/out/my_game.trace
    refused "give one trace" brief
    refused "neither a trace nor a program" brief birth-death
    refused "no such program" brief -- ./missing
    refused "FIRST-LAST" brief --frames 9-3 -- "$GAME" 5
    refused "no [budget]" brief --enforce -- "$GAME" 5
    refused "tick_births_max" brief --set budget.tick_birth_max=0 -- "$GAME" 5
    refused "cannot stand in" brief -b pool -- "$GAME" 5
    refused "is for a program" brief --once "$trace"
    refused "max_size" brief --set max_size=1KiB "$trace"
    [ ! -e runs ]
}

@test "a large block that is kept may hide a heap, and gets a note" {
    local size
    for size in 4000000 4000; do
        awk -v size=$size 'BEGIN { print "tick,op,id,size,site\n0,alloc,zone," size ",open_zone"
            for (t = 1; t <= 20; t++) print t ",alloc,a,40,temp\n" t ",free,a,," }' >game.csv
        rm -rf out
        brief game.csv >$size.txt
    done
    grep -q 'open_zone keeps one block of 3.81 MiB' 4000000.txt
    run ! grep -q 'keeps one block' 4000.txt
}
