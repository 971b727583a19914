#!/usr/bin/env bats
load common

# plugin NAME [FLAG...] builds NAME.so from standard input, against backend.h alone.
plugin() {
    local name=$1
    shift
    mkdir -p include
    cp "$ROOT/allocators/backend.h" include/
    cc -shared -fPIC -include include/backend.h -x c - -o "$name.so" "$@"
}

# An allocator plug-in. HEAD starts its descriptor, and TAIL may follow the fields that we know.
allocator() {
    plugin "$@" <<'END'
#include <stdlib.h>
#ifndef HEAD
#define HEAD HT_ABI, sizeof mine
#endif
static const ht_option options[] = {{"extra", HT_OPTION_BYTES, "0", 0, 4096, NULL, "padding"}, {0}};
static size_t extra;
static void *create(const ht_table_config *config) {
    extra = (size_t)config->options[0].number;
    return &extra;
}
static void *allocate(void *state, size_t size, size_t alignment) {
    return aligned_alloc(alignment, size + extra);
}
static void release(void *state, void *object, size_t size) { free(object); }
static const struct { ht_allocator known; void *later[4]; } mine = {
    {HEAD, "mine", "a test", options, create, allocate, release, (void (*)(void *))DESTROY},
    {(void *)1, (void *)1, (void *)1, (void *)1}};
const ht_allocator *ht_plugin_allocator(void) { return &mine.known; }
END
}

@test "every built-in passes check" {
    quick long-run --ticks 1
    for backend in $(jq -r '.cases[].backend' out/run.json | nonempty); do
        run -0 --separate-stderr heaptick check "$backend"
        [[ $output == "$backend passes the check: "*" operations on "* ]]
        [[ $backend == append || $output != *warning* ]]
    done
}

@test "a failed check prints the seed, the rule and a short sequence" {
    run -1 heaptick check "$FIXTURES/faulty.so:fault=revive:at=0" --seed 77
    [[ $output == *"seed:  77"*"rule:  "*"handle must"*"steps:"*"open"* ]]
    [ "${#lines[@]}" -le 10 ]
}

@test "a crash or a hang fails the check, with the steps that led to it" {
    run -1 heaptick check "$FIXTURES/faulty.so:fault=crash:at=0"
    [[ $output == *"seed:  1"*SIGSEGV*"steps:"*"end the tick" ]]
    run -1 heaptick check "$FIXTURES/faulty.so:fault=hang:at=0" --timeout 1s
    [[ $output == *"timeout"*"steps:"*"end the tick" ]]
}

@test "check passes a sound allocator with every optional call, even if it delays reuse" {
    for fault in none delay; do
        run -0 heaptick check "$FIXTURES/free_list.so:fault=$fault"
        [[ $output == *"HT_THREAD_SAFE held on 32 threads"* && $output != *warning* ]]
    done
}

@test "check fails a wrong allocate_zeroed or resize" {
    run -1 heaptick check "$FIXTURES/free_list.so:fault=dirty"
    [[ $output == *"rule:  allocate_zeroed must return zeros"* ]]
    run -1 heaptick check "$FIXTURES/free_list.so:fault=forget"
    [[ $output == *"rule:  contents must survive"*"resize #"* ]]
}

@test "check fails a false claim of thread safety" {
    for fault in race owner; do
        run -1 heaptick check "$FIXTURES/free_list.so:fault=$fault" --timeout 20s
        [[ $output == *"fails the check"*"on 4 threads at once"* ]]
    done
}

@test "check warns of memory that is never reused, and still passes" {
    for backend in append "$FIXTURES"/free_list.so:fault={leak,books}; do
        run -0 heaptick check "$backend"
        [[ $output == *"passes the check"*"does not reuse freed memory"*"it spread over"* ]]
    done
    run -0 heaptick check "$FIXTURES/free_list.so:fault=scarce"
    [[ $output == *"does not reuse freed memory"*"ran out of room"* ]]
    run -0 heaptick check append:compact=100
    [[ $output != *warning* ]]
}

@test "a bump allocator that aborts or overruns in the test of reuse passes, with a warning" {
    cat >bump.c <<'END'
#include <stdlib.h>
static _Alignas(4096) char buffer[100 << 20];
static size_t top;
static void *create(const ht_table_config *config) { top = 0; return buffer; }
static void *allocate(void *state, size_t size, size_t alignment) {
    top = (top + alignment - 1) / alignment * alignment + size;
    if (ABORTS && top > sizeof buffer) abort();
    return buffer + top - size;
}
static void release(void *state, void *object, size_t size) {}
static const ht_allocator bump = {HT_ABI, sizeof bump, "bump", "", 0, create, allocate, release};
const ht_allocator *ht_plugin_allocator(void) { return &bump; }
END
    plugin aborts -DABORTS=1 <bump.c
    run -0 heaptick check ./aborts.so
    [[ $output == *"passes the check"*"warning:"*SIGABRT*"does not reuse freed memory"* ]]
    plugin overruns -DABORTS=0 <bump.c
    run -0 heaptick check ./overruns.so
    [[ $output == *"passes the check"*"warning:"*"does not reuse freed memory"* ]]
}

@test "an allocator's maintain runs in each tick, and its account reaches the results" {
    quick birth-death --ticks 20 -b "$FIXTURES/free_list.so"
    holds '.cases[0].metrics.peak_hole_bytes / 1048576 | . == 20 or . == 21'
}

@test "a plug-in gets options, charts and the gate, under its own name" {
    allocator mine -DDESTROY=0
    heaptick run mixed-sizes --ticks 20 --repeats 1 -b ./mine.so -o out
    holds '.cases[0] | .id == "mixed-sizes/mine" and .status == "ok"'
    grep -q mine out/charts/mixed-sizes-rss.svg
    heaptick run mixed-sizes --ticks 20 --repeats 1 --no-report -b ./mine.so:extra=256:as=mine -o fat
    run -1 heaptick compare out fat
    [[ $output == *peak_rss_bytes* ]]
    refused 'extra' quick_elsewhere ./mine.so:extra=1MiB
}

quick_elsewhere() {
    rm -rf out
    quick birth-death -b "$1"
}

@test "a descriptor that is shorter or longer than today's works" {
    allocator longer -DDESTROY=0
    heaptick check ./longer.so
    allocator shorter -DDESTROY=1 '-DHEAD=HT_ABI, offsetof(ht_allocator, destroy)'
    run -0 heaptick check ./shorter.so
    [[ $output != *HT_THREAD_SAFE* ]]
}

@test "a plug-in that cannot be used gets one line and exit code 2" {
    plugin empty <<<'int nothing;'
    plugin null <<<'const ht_backend *ht_plugin_backend(void) { return 0; }'
    plugin bare <<<'const ht_backend *ht_plugin_backend(void) {
        static const ht_backend bare = {HT_ABI, sizeof bare, "bare"}; return &bare; }'
    plugin unlinked <<<'void absent(void); const ht_backend *ht_plugin_backend(void) { absent(); return 0; }'
    allocator future -DDESTROY=0 '-DHEAD=HT_ABI + 1, sizeof mine'
    echo text >text.so
    for command in "quick birth-death -b" "heaptick check"; do
        # shellcheck disable=SC2086
        {
            refused 'missing.so' $command ./missing.so
            refused 'neither ht_plugin_backend nor' $command ./empty.so
            refused 'returned NULL' $command ./null.so
            refused 'lacks open' $command ./bare.so
            refused 'undefined symbol: absent' $command ./unlinked.so
            refused 'built for plug-in ABI 2, and this heaptick has ABI 1' $command ./future.so
            refused 'cannot be loaded' $command ./text.so
        }
    done
}

@test "a plug-in that crashes as it loads costs only its own case" {
    plugin early <<<'const ht_backend *ht_plugin_backend(void) { return *(ht_backend *volatile *)8; }'
    run -3 quick birth-death --ticks 5 -b ./early.so,pool
    holds '[.cases[].status] == ["crashed", "ok"]'
    run -1 heaptick check ./early.so
    [[ $output == *SIGSEGV* ]]
}
