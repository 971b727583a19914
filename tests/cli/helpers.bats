#!/usr/bin/env bats
# The other files rely on these helpers to fail.
load common

@test "holds is never true of what is null, missing or empty" {
    echo '{"one": 1, "none": null, "empty": [], "pair": [0, 1]}' >t.json
    holds '.one < 2 and .one <= 1 and .one > 0 and .one >= 1 and .one + 1 != 1 and unknown("none")' t.json
    local claim
    for claim in '.none < 1' '.none <= 1' '1 > .gone' '1 >= .gone' '.gone == .lost' '.gone != 1' \
        '.gone + 1 == 1' '.gone | not' '.gone | length == 0' '[.gone, .lost] | unique | length == 1' \
        'all(.empty[]; true)' '.empty | all(true)' '.empty[] == 1' '.pair[] == 1' 'unknown("gone")' \
        'unknown("one")' '.one'; do
        run -1 holds "$claim" t.json
    done
    touch empty.json
    run -1 holds true empty.json
    run -1 holds true missing.json
}

@test "a missing column, run or list fails the test from inside a substitution" {
    printf 'a,b\n1,2\n' >t.csv
    [ "$(column t.csv b)" = 2 ]
    teardown
    local mistake
    for mistake in 'column t.csv c' 'column missing.csv a' 'exact missing' nonempty; do
        : "$($mistake </dev/null | cat)"
        run -1 teardown
        rm "$BATS_TEST_TMPDIR.failed"
    done
}
