#!/usr/bin/env bats
load common

# Measures briefly, into m.json.
micro() {
    heaptick micro --live 1k --benchmark_min_time=1ms --benchmark_out=m.json "$@"
}

@test "micro gives one JSON document for all backends, with the measured time as CPU time" {
    micro -b pool,append,malloc --benchmark_format=json >shown.json
    holds '.benchmarks | length == 18' shown.json
    holds '[.benchmarks[].name | select(test("/array/"))] ==
        ["spawn/array/1000", "resolve/array/1000", "visit/array/1000"]' m.json
    holds 'all(.benchmarks[]; .real_time > 0 and .cpu_time == .real_time)' m.json
}

@test "micro shows a slowed backend as slower" {
    micro -b "pool,$FIXTURES/slow.so:spins=100000:as=slow" --benchmark_filter='^(spawn|kill)' \
        --benchmark_min_time=20ms
    holds '.benchmarks | map({(.name): .real_time}) | add |
        .["spawn/slow/1000"] > 20 * .["spawn/pool/1000"] and
        .["kill/slow/1000"] > 20 * .["kill/pool/1000"]' m.json
}

@test "micro lists and filters by the names that it reports" {
    [ "$(heaptick micro -b pool --benchmark_list_tests --benchmark_filter='^kill.*/1000$')" = \
        kill/pool/1000 ]
    [ "$(heaptick micro -b pool --live 5 --benchmark_list_tests '--benchmark_filter=-s|i.[il]')" = \
        maintain/pool/5 ]
}

@test "micro repeats and interleaves, and counts the whole rounds that it did" {
    micro -b pool,zone --benchmark_filter='visit/[pz]' --benchmark_min_time=1500x \
        --benchmark_repetitions=3 --benchmark_enable_random_interleaving=true
    holds '[.benchmarks[] | select(.run_type == "iteration").iterations] ==
        [2000, 2000, 2000, 2000, 2000, 2000]' m.json
    holds 'any(.benchmarks[]; .name == "visit/zone/1000_median")' m.json
}

@test "micro takes a minimum time with or without its unit, and writes CSV" {
    for time in 0.001 0.001s; do
        micro -b pool --benchmark_filter=kill --benchmark_min_time=$time --benchmark_out_format=csv
        grep -q '^"kill/pool/1000",' m.json
        rm m.json
    done
}

@test "micro refuses bad input in one line" {
    refused 'unknown backend "poool"' heaptick micro -b poool
    refused 'both called "pool"' heaptick micro -b pool,pool
    refused '"--benchmark_filter"?' heaptick micro -b pool --benchmark_filtr=x
    refused 'no benchmark matches' heaptick micro -b pool --benchmark_filter=nothing
    refused '--benchmark_filter' heaptick micro -b pool '--benchmark_filter=('
    refused '--benchmark_format' heaptick micro -b pool --benchmark_format=xml
    refused '--benchmark_min_time' heaptick micro -b pool --benchmark_min_time=soon
    refused '--live' heaptick micro -b pool --live 0
    refused '--size' heaptick micro -b pool --size 1
    touch file
    refused 'file' heaptick micro -b pool --benchmark_out=file/m.json
}

@test "a crash in micro costs only that backend's benchmarks" {
    run -3 micro -b "$FIXTURES/faulty.so:fault=crash:as=bad,pool" --benchmark_repetitions=2
    [[ $output == *"heaptick: spawn/bad/1000: crashed: killed by SIG"* ]]
    holds '[.benchmarks[] | select(.error_occurred).name | split("/")[1]] | unique == ["bad"]' m.json
    holds 'any(.benchmarks[]; .name == "maintain/pool/1000" and .real_time > 0)' m.json
}

@test "an interrupt ends micro with 130, and leaves no worker and no file" {
    mkdir empty
    heaptick micro -b "$FIXTURES/faulty.so:fault=hang" --benchmark_filter=kill \
        --benchmark_out=empty/m.json 3>&- &
    local parent=$! worker='' code=0
    for _ in {1..200}; do
        runner=$(pgrep -P "$parent" heaptick-micro) && worker=$(pgrep -P "$runner") && break
        sleep 0.05
    done
    kill -INT "$parent"
    wait "$parent" || code=$?
    [ "$code" = 130 ]
    [ -n "$worker" ]
    for _ in {1..200}; do
        [[ $(ps -o state= -p "$worker") == [RSD] ]] || break
        sleep 0.05
    done
    [[ $(ps -o state= -p "$worker") != [RSD] ]]
    [ -z "$(ls -A empty)" ]
}

@test "run --with micro saves and prints the operations under each case's label" {
    run -0 quick birth-death --ticks 5 --set live=1000 -b dense:as=a/b --with micro
    [[ $output == *"Single operations, with 100,000 objects live"* ]]
    holds '.complete and ([.micro[] | select(.backend == "a/b" and .ns >= 0)] | length == 15)'
    holds 'any(.benchmarks[]; .name == "kill/a/b/10000")' out/micro.json
}

@test "run --with micro ends a stuck benchmark, and still completes the run" {
    run -3 quick birth-death --ticks 2 --set live=1000 --timeout 500ms --with micro \
        -b "$FIXTURES/faulty.so:fault=hang"
    holds '.complete and any(.micro[] | select(has("status")); .status == "timeout" and unknown("ns"))'
    holds 'all(.micro[] | select(.backend == "array"); .ns > 0)'
}
