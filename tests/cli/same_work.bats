#!/usr/bin/env bats
load common

# Each built-in, cut down so that its phases, snapshots and evictions still all happen.
small_suite() {
    "$1" run birth-death event-log event-log-recycled mixed-sizes long-run heavy-churn mixed-steady \
        die-off --repeats 1 --no-report -o "$2" --ticks 60 --set live=3000 --set births=150 \
        --set deaths=150 --set phase.die-off.at=30 --set phase.bust.at=20 \
        --set table.eaten.capacity=4000
}

@test "every backend matches the model on every built-in, under gcc and clang alike" {
    small_suite heaptick out
    small_suite "$BUILD/with-clang/heaptick" other
    holds '.build.compiler | startswith("clang")' other/run.json
    holds '.complete and (.cases | length >= 72) and all(.cases[]; .status == "ok")'
    holds '. as $run | all(.cases[]; .checksum == $run.scenarios[.scenario].checksum)'
    holds '[.scenarios[].checksum] | unique | length >= 6'
    holds 'all(.cases[] | select(.exact); .metrics.peak_footprint_bytes > 0)'
    local exact='.cases[] | [.id, .checksum, (select(.exact) | .metrics.peak_footprint_bytes)]'
    diff <(jq -c "$exact" out/run.json) <(jq -c "$exact" other/run.json)
}

@test "sizes from one byte to beyond the classes, any alignment and every victim rule agree" {
    cat >odd.ini <<'END'
ticks = 40
live = 200
births = 20
deaths = 20
size = 30% 1, 30% 13, 39% 900, 1% 300KiB
alignment = 64
[phase a]
at = 10
victims = oldest
[phase b]
at = 20
victims = newest
[phase c]
at = 30
kill = 100%
END
    quick odd.ini
    holds 'all(.cases[]; .status == "ok")'
    [ "$(column out/odd/pool.csv live | sed -n 31p)" = 20 ]
}

@test "another seed gives other work" {
    quick birth-death -b pool --ticks 5
    heaptick run birth-death -b pool --ticks 5 --seed 2 --repeats 1 --no-report -o other
    [ "$(jq .cases[0].checksum out/run.json)" != "$(jq .cases[0].checksum other/run.json)" ]
}

@test "a backend that loses, corrupts, revives or miscounts is caught, and never ranked" {
    local faulty=$FIXTURES/faulty.so
    run -3 quick birth-death --ticks 20 -b "$faulty,$faulty:fault=lose,$faulty:fault=corrupt" \
        -b "$faulty:fault=revive,$faulty:fault=miscount"
    holds '[.cases[].status] == ["ok", "diverged", "diverged", "diverged", "diverged"]'
    holds '.cases[1].tick == 5 and all(.cases[1:][]; (.metrics | unknown("alloc_ns")) and .reason != "")'
}

@test "a worker that crashes, quits, hangs or runs away costs only its own case" {
    local faulty=$FIXTURES/faulty.so
    run -3 quick birth-death --ticks 20 --timeout 5s --max-memory 32MiB \
        -b "$faulty:fault=crash,$faulty:fault=quit,$faulty:fault=hang,$faulty:fault=runaway,pool"
    holds '[.cases[].status] == ["crashed", "crashed", "timeout", "over-memory", "ok"]'
    holds '.complete and all(.cases[:4][]; .tick == 5 and .rows == 5)'
    holds '.cases[0].reason | contains("SIGSEGV")'
}
