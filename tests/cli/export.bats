#!/usr/bin/env bats
load common

setup_file() {
    heaptick run birth-death -b pool,malloc --ticks 20 --set warmup=0 --repeats 6 --no-report \
        -o "$BATS_FILE_TMPDIR/saved"
}

# Copies the saved run to the folder $1, through the jq filter $2.
variant() {
    cp -r "$BATS_FILE_TMPDIR/saved" "$1"
    jq "${2:-.}" "$BATS_FILE_TMPDIR/saved/run.json" >"$1/run.json"
}

@test "Google Benchmark's compare.py reads two exports and runs its U test" {
    variant base '.cases[].passes |= [to_entries[] | .value.metrics.total_ns = 1000 + .key | .value]'
    variant new '.cases[].passes |= [to_entries[] | .value.metrics.total_ns = 2000 + 2 * .key | .value]'
    heaptick export base --to gbench -o base.json
    heaptick export new --to gbench -o new.json
    holds '[.benchmarks[:9][].real_time * 100 | round] ==
        [100000, 100100, 100200, 100300, 100400, 100500, 100250, 100250, 187]' base.json
    # Debian's SciPy serves only Debian's Python.
    run -0 /usr/bin/python3 /usr/share/benchmark/compare.py --no-color benchmarks base.json new.json
    grep -E 'birth-death/pool_pvalue +0\.00.*U Test, Repetitions: 6 vs 6' <<<"$output"
    grep -E 'birth-death/pool_median +\+1\.0000' <<<"$output"
}

@test "the trackers get known values, with intervals for times" {
    variant saved '.cases[0].metrics.peak_rss_bytes = null'
    heaptick export saved --to bencher >bencher.json
    times=$(jq -c '.cases[0] | [.passes[].metrics.total_ns] as $all |
        {value: .metrics.total_ns, lower_value: ($all | min), upper_value: ($all | max)}' saved/run.json)
    holds ".[\"birth-death/pool\"] | .total_ns == $times and (has(\"peak_rss_bytes\") | not) and
        (.births | keys) == [\"value\"]" bencher.json
    heaptick export saved --to github-action >action.json
    holds "map(select(.name == \"birth-death/pool total_ns\"))[0] |
        .unit == \"ns\" and .value == $times.value" action.json
    holds 'all(.value >= 0 and .name != "birth-death/pool peak_rss_bytes")' action.json
}

@test "a failed case is never given times" {
    variant saved '.cases[0].status = "diverged"'
    for format in gbench github-action bencher; do
        run -0 --separate-stderr heaptick export saved --to "$format"
        [[ $output == *birth-death/malloc* && $output != *birth-death/pool* ]]
    done
    heaptick export saved --to csv >all.csv
    grep 'pool,diverged,peak_live_bytes' all.csv
    run -1 grep 'pool,diverged,.*_ns' all.csv
    heaptick export saved --to chrome-trace >trace.json
    holds '[.traceEvents[] | select(.pid == 1).ph] | unique == ["C", "M"]' trace.json
}

@test "the CSV has swept values, and keeps text as text" {
    variant saved '.scenarios[].params = {live: 5, size: "a,b"} | .cases[0].label = "=1"'
    heaptick export saved --to csv >all.csv
    [ "$(head -1 all.csv)" = id,scenario,backend,status,metric,unit,value,low,high,live,size ]
    births=$(jq '.cases[0].metrics.births' saved/run.json)
    grep -Fx "birth-death/pool,birth-death,'=1,ok,births,count,$births,,,5,\"a,b\"" all.csv
}

@test "the trace has a process for each case, whose phases fill its ticks" {
    variant saved '.cases[1].id = "a\"b"'
    heaptick export saved --to chrome-trace -o trace.json
    holds '[.traceEvents[] | select(.ph == "M").args.name] == ["birth-death/pool", "a\"b"]' trace.json
    holds '[.traceEvents[] | select(.ph == "X" and .pid == 1)] | group_by(.args.tick) |
        length == 21 and all(.[0].name == "tick" and .[0].ts == .[1].ts and
            (.[0].ts + .[0].dur - .[-1].ts - .[-1].dur | fabs) < 0.0005)' trace.json
    diff <(jq '.traceEvents[] | select(.pid == 1 and .name == "rss_bytes").args.value' trace.json) \
        <(column saved/birth-death/pool.csv rss_bytes)
}

@test "an incomplete run gets a warning, and bad input is refused" {
    variant saved '.complete = false'
    run -0 heaptick export saved --to csv -o all.csv
    [[ $output == *"warning: this run did not finish"* ]]
    refused "needs --to" heaptick export saved
    refused 'did you mean "gbench"' heaptick export saved --to gbenc
    sed -i '$d' saved/birth-death/malloc.csv
    refused "damaged" heaptick export saved --to chrome-trace -o out
    echo '{' >saved/run.json
    refused run.json heaptick export saved --to csv
}
