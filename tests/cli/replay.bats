#!/usr/bin/env bats
load common

WITNESS_SO=$FIXTURES/witness.so
EVERY_BACKEND=malloc,jemalloc,mimalloc,tcmalloc,fixed,pool,dense,append,zone,evac,arena,tlsf,$WITNESS_SO

# make_trace SHAPE [NUMBER] writes t.trace. See tests/programs/make_trace.c.
make_trace() {
    "$FIXTURES/make_trace" "$@" >t.trace
}

# witness WORDS ARGUMENTS... replays t.trace on the witness, which writes the file "log".
witness() {
    rm -rf out log
    cp "$WITNESS_SO" "$1.so"
    quick t.trace -b "./$1.so" "${@:2}"
}

all_match_the_model() {
    # shellcheck disable=SC2016
    holds '.scenarios[].checksum as $model | .cases[] | .status == "ok" and .checksum == $model'
}

@test "every backend does the model's work on random traces, by pointers and by handles" {
    for threads in 1 3 40; do
        make_trace random "$threads"
        for references in pointers handles; do
            rm -rf out
            quick t.trace -b "$EVERY_BACKEND" --set references="$references"
            all_match_the_model
        done
    done
}

@test "so does an allocator with the optional calls, thread-safe or not" {
    make_trace random 5
    for words in extras safe; do
        for references in pointers handles; do
            witness "$words" --set references="$references"
            all_match_the_model
        done
    done
}

@test "threads are real, and overlap only in an allocator that is thread-safe" {
    make_trace turns 4
    witness safe
    [ "$(awk '$1 == "thread" { n[$2]++ } END { for (p in n) print n[p] }' log | sort -u)" = 4 ]
    grep -q overlap log
    holds '.cases[0].behind_lock == false'
    witness extras >text
    awk '$1 == "thread" { n[$2]++ } END { for (p in n) print n[p] }' log | grep -qx 4
    run ! grep overlap log
    holds '.cases[0].behind_lock'
    tr -s ' \n' ' ' <text | grep -q 'ran behind a lock: witness'
    witness safe --set references=handles
    run ! grep overlap log
}

@test "threads that follow one another do not count as crowding the cores" {
    cat >relay.c <<'END'
#include <pthread.h>
#include <stdlib.h>
static void *work(void *unused) { return malloc(100); }
int main(void) {
    for (int job = 0; job < 20; job++) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, NULL, work, NULL);
        pthread_join(thread, &result);
        free(result);
    }
}
END
    cc -pthread relay.c -o relay
    heaptick record -o t.trace -- ./relay
    run -0 taskset -c 0 heaptick run t.trace --repeats 1 --no-report -b malloc -o out
    holds '.scenarios[].trace.threads == 21'
    [[ $output == *"more threads (2) than cores (1)"* ]]
}

@test "alignment, calloc and realloc reach an allocator, but never a field that it lacks" {
    make_trace traits
    witness extras-calls
    grep -qx 'allocate 100 256' log
    grep -qx 'zeroed 200 16' log
    grep -qx 'resize 400 16' log
    witness calls
    grep -qx 'allocate 200 16' log
    grep -qx 'free 300 0' log
    run ! grep -E 'zeroed|resize' log
    holds '.scenarios[].marks | map(.label) == ["boss"]'
}

@test "with pointers, a million small objects cost glibc its 32-byte chunks and no more" {
    skip_if_sanitized "it measures RSS"
    make_trace small 1000000
    quick t.trace -b malloc
    holds '.cases[0].metrics.peak_rss_bytes | . > 31500000 and . < 32500000'
    rm -r out
    quick t.trace -b malloc --set references=handles
    holds '.cases[0].metrics.peak_rss_bytes > 36000000'
}

@test "sparse buffers cost their touched pages, zeroed or not" {
    skip_if_sanitized "it measures RSS"
    for traits in 0 64; do
        make_trace sparse "$traits"
        rm -rf out
        quick t.trace -b malloc,pool,evac,tlsf
        holds '.cases[].metrics | .peak_live_bytes == 268435456 and
            .peak_rss_bytes >= 4194304 and .peak_rss_bytes < 6000000'
    done
}

@test "an allocator that runs out of room among threads ends as full" {
    make_trace random 8
    for words in scarce scarce-safe; do
        run witness "$words"
        holds '.cases[0].status == "full"'
    done
}

@test "fixed has room for threads that run ahead of the recorded order" {
    make_trace turns 8
    quick t.trace -b fixed --repeats 5
    all_match_the_model
}

@test "an allocator that damages an object diverges" {
    make_trace small 100
    run witness corrupt
    holds '.cases[0].status == "diverged"'
}

@test "a backend that moves objects is chosen only with that said" {
    make_trace holes 50000
    heaptick run t.trace -b evac,malloc --repeats 1 -o out
    holds '.[].needs_handles == ["evac"]' out/findings.json
    holds '.[].verdict | test("Choose evac.*needs handles.*malloc lets the program keep its pointers")' out/findings.json
    rm -r out
    heaptick run t.trace -b evac,malloc --repeats 1 -o out --set references=handles
    holds '.[] | .needs_handles == [] and (.verdict | test("handles") | not)' out/findings.json
}

@test "a trace that missed allocations, or merged its threads, gets no verdict" {
    make_trace unseen 1000000
    heaptick run t.trace -b pool,malloc --repeats 1 -o out
    holds '.[] | .choice == [] and (.verdict | test("No verdict: .*did not see"))' out/findings.json
    rm -r out
    make_trace merged 1000
    heaptick run t.trace -b pool,malloc --repeats 1 -o out
    holds '.[] | .choice == [] and (.verdict | test("No verdict: several threads"))' out/findings.json
}

@test "check holds a backend to its claim of stable addresses" {
    run -1 heaptick check "$FIXTURES/drifter.so"
    [[ $output == *"must keep objects in place"* ]]
    heaptick check pool
}
