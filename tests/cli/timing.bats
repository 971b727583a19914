#!/usr/bin/env bats
load common

small=(birth-death --ticks 5 --set live=500)

# The slowed backend does hundreds of times the work, so no noise can turn the verdict.
@test "ab calls a slowed backend slower, and the other way round faster" {
    local slow=$FIXTURES/slow.so:spins=10000
    run -1 heaptick ab "${small[@]}" pool "$slow"
    [[ $output == *"slower: new / base is"*"99% interval"* ]]
    run -0 heaptick ab "${small[@]}" "$slow" pool --metric alloc_ns
    [[ $output == *"faster: "*"in alloc_ns"* ]]
}

@test "ab goes on past its answer for --min-pairs" {
    run -1 heaptick ab "${small[@]}" pool "$FIXTURES/slow.so:spins=10000" --min-pairs 25 --max-pairs 25
    [[ $output == *"from 25 pairs"* ]]
    refused "--min-pairs is more than --max-pairs" heaptick ab "${small[@]}" pool pool --min-pairs 4 --max-pairs 3
}

@test "too few pairs are inconclusive, which fails only under --strict" {
    run -0 heaptick ab "${small[@]}" pool pool --max-pairs 3
    [[ $output == *"inconclusive: "* ]]
    run -3 heaptick ab "${small[@]}" pool pool --max-pairs 3 --strict
}

# The other build interrupts ab in its fourth pass, when three pairs are done.
@test "an interrupted ab prints the pairs that it finished" {
    cat >other <<END
#!/bin/sh
echo >>passes
[ "\$(wc -l <passes)" -lt 4 ] || { kill -TERM "\$PPID" && exit 1; }
exec "$PROGRAMS/heaptick" "\$@"
END
    chmod +x other
    run -130 heaptick ab "${small[@]}" pool dense --base-exe ./other
    [[ $output == *"base "*"inconclusive: new / base is "[0-9]*"from 3 pairs"*"interrupted" ]]
    run -130 heaptick ab "${small[@]}" pool dense --base-exe ./other
    [[ $output != *"new / base"* ]]
}

@test "ab drives another build" {
    run -1 heaptick ab "${small[@]}" pool "$FIXTURES/slow.so:spins=10000" --base-exe "$BUILD/with-clang/heaptick"
    refused "is not a program" heaptick ab "${small[@]}" pool pool --base-exe ./none
    printf '#!/bin/sh\nexec "%s/heaptick" pass birth-death pool --ticks 6\n' "$PROGRAMS" >other
    chmod +x other
    run -3 heaptick ab "${small[@]}" pool pool --base-exe ./other
    [[ $output == *"different work"* ]]
}

@test "ab says when the other build measures by other methods" {
    run heaptick ab "${small[@]}" pool pool --max-pairs 10 --base-exe "$PROGRAMS/heaptick"
    [[ $output == *"new / base"* && $output != *"different methods"* ]]
    printf '#!/bin/sh\n"%s/heaptick" "$@" | jq "del(.method)"\n' "$PROGRAMS" >older
    chmod +x older
    run heaptick ab "${small[@]}" pool pool --max-pairs 10 --base-exe ./older
    [[ $output == *"new / base"*"different methods"* ]]
}

@test "ab gives no verdict on a backend that is wrong" {
    run -3 heaptick ab "${small[@]}" pool "$FIXTURES/faulty.so:fault=lose:at=2"
    [[ $output == *"diverged at tick 2"* ]]
    refused "is not a time" heaptick ab "${small[@]}" pool dense --metric peak_rss_bytes
}

@test "callgrind counts the timed phases alone, repeatably, on the intended malloc" {
    skip_if_sanitized "valgrind cannot run ASan"
    local steady=(long-run --set live=2000 --with callgrind --repeats 1 --no-report)
    heaptick run "${steady[@]}" -b pool,jemalloc --ticks 20 -o out
    heaptick run "${steady[@]}" -b pool --ticks 20 -o again
    heaptick run "${steady[@]}" -b pool --ticks 20 --set warmup=10 -o half
    holds 'all(.cases[]; .status == "ok" and (.hottest | length > 3))'
    # The index of objects and the hashes are the harness's own work, outside the timers.
    nm --defined-only --just-symbols "$BUILD"/obj/workloads/world/{object_index,content_hash}.o >untimed
    jq -r '.cases[].hottest[].function' out/run.json | nonempty >hottest
    run -1 grep -Fxf untimed hottest
    holds '.cases[1].metrics.instructions > .cases[0].metrics.instructions'
    local whole
    whole=$(jq '.cases[0].metrics.instructions' out/run.json)
    holds ".cases[0].metrics.instructions == $whole" again/run.json
    holds ".cases[0].metrics.instructions / $whole | . > 0.49 and . < 0.51" half/run.json
}

@test "a budget says who fits and when the others break it, and --enforce makes that exit 1" {
    local growing=(long-run --set live=1000 --ticks 100 --set budget.peak_hole_bytes=64000)
    run -0 quick "${growing[@]}" -b pool,append
    [[ $output == *"append breaks the budget at tick 21: peak_hole_bytes"* ]]
    [[ $output == *"Within the budget: pool."* ]]
    run -1 heaptick run "${growing[@]}" -b pool,append --repeats 1 --no-report --enforce
    run -0 heaptick run "${growing[@]}" -b pool --repeats 1 --no-report --enforce
    run -3 heaptick run "${growing[@]}" -b mimalloc --repeats 1 --no-report --enforce \
        --set budget.peak_hole_bytes=1GiB --set budget.peak_footprint_bytes=1GiB
    [[ $output == *"peak_footprint_bytes is unknown"* ]]
}

@test "--enforce without a budget, or a budget on what is not measured, is refused" {
    refused "no scenario has a [budget]" quick birth-death --enforce
    refused "needs --with callgrind" quick birth-death --set budget.instructions=1G
}

@test "ab gives the size of a change, and the margin within which it says \"same\"" {
    run -1 heaptick ab "${small[@]}" pool "$FIXTURES/slow.so:spins=10000"
    [[ $output == *"catching 3%"*"New takes "*"% longer, from "* ]]
    run -0 heaptick ab "${small[@]}" pool pool --catch 100%
    [[ $output == *"same: "*"the same to within 50%."* ]]
}
