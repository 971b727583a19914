#!/usr/bin/env bats
# Scenarios with tables of their own, raw pointers and threads.
load common

write_engine() {
    cat >engine.ini <<'END'
ticks = 40

[table entities]
live = 500
size = 96
births = 7
lookups = 50

[table particles]
size = 24
alignment = 32
births = 30
lifetimes = 10

[table messages]
size = uniform 1 900
births = 21
lifetimes = 50% 0, 50% 3
lookups = 10
capacity = 25
on_full = evict

[table scratch]
size = 1000
births = 100
lifetimes = 0

[phase calm]
table = particles
at = 20
births = 0
END
}

checksum() {
    jq -er '.scenarios[].checksum' out/run.json
    rm -r out
}

all_match_the_model() {
    # shellcheck disable=SC2016
    holds '.scenarios[].checksum as $model | .cases[] | .status == "ok" and .checksum == $model'
}

# witness WORDS ARGUMENTS... runs on an allocator that writes the file "log". See witness.c.
witness() {
    rm -rf out log
    cp "$FIXTURES/witness.so" "$1.so"
    quick -b "./$1.so" "${@:2}"
}

@test "each table has its own sizes, rates and lifetimes" {
    printf '%s\n' 'ticks = 30' '[table rocks]' 'live = 10' 'size = 100' \
        '[table sparks]' 'size = 8' 'births = 5' 'lifetimes = 1' >two.ini
    quick two.ini -b pool
    [ "$(column out/two/pool.csv live_bytes | sort -u)" = 1040 ]
    [ "$(column out/two/pool.csv deaths | tail -n +2 | sort -u)" = 5 ]
}

@test "objects that die in the tick of their birth count in its peak, and not at its end" {
    printf '%s\n' 'ticks = 5' '[table scratch]' 'size = 4KiB' 'births = 2048' 'lifetimes = 0' >scratch.ini
    quick scratch.ini -b malloc,pool
    holds '.cases[].metrics | .peak_live_bytes == 8388608 and .final_live_bytes == 0 and
        .births == 10240 and .deaths == 10240 and .peak_rss_bytes > 8000000'
}

@test "a phase changes only its own table, and a table may have its own backend" {
    printf '%s\n' 'ticks = 10' '[table kept]' 'live = 100' 'backend = dense' '[table gone]' 'live = 50' \
        '[phase wipe]' 'table = gone' 'at = 5' 'kill = 100%' >wipe.ini
    quick wipe.ini -b malloc,pool
    all_match_the_model
    [ "$(column out/wipe/pool.csv live | uniq | xargs)" = "150 100" ]
}

@test "the work is the same on every backend, by handles or pointers, on any number of threads" {
    write_engine
    quick engine.ini
    all_match_the_model
    expected=$(checksum)
    for settings in references=pointers 'threads=3 remote_frees=50% thread_lifetime=7' \
        'threads=5 references=handles'; do
        read -ra words <<<"$settings"
        quick engine.ini "${words[@]/#/--set=}"
        all_match_the_model
        [ "$(checksum)" = "$expected" ]
    done
}

@test "by pointers a malloc pays for no handle table, but for the list that it is visited by" {
    printf '%s\n' 'ticks = 2' 'references = pointers' '[table rows]' 'live = 500k' 'size = 24' >rows.ini
    quick rows.ini -b malloc,dense --set table.rows.update=no
    # glibc keeps 24 bytes in a chunk of 32.
    holds '.cases[0].metrics.peak_rss_bytes / 500000 | . > 31.5 and . < 32.5'
    holds '[.cases[].needs_handles] == [false, true]'
    rm -r out
    quick rows.ini -b malloc
    holds '.cases[0].metrics.peak_rss_bytes / 500000 | . > 39.5 and . < 40.5'
}

@test "threads are real, end when told to, and overlap only in an allocator that is thread-safe" {
    printf '%s\n' 'ticks = 12' 'threads = 4' 'live = 4000' 'births = 4000' 'deaths = 4000' >busy.ini
    most_threads() { awk '$1 == "thread" { n[$2]++ } END { for (p in n) print n[p] }' log | sort -n | tail -1; }
    witness safe busy.ini
    [ "$(most_threads)" = 4 ]
    grep -q overlap log
    holds '.cases[0].behind_lock == false'
    witness safe busy.ini --set thread_lifetime=4
    [ "$(most_threads)" -ge 12 ]
    witness plain busy.ini
    [ "$(most_threads)" = 4 ]
    run ! grep -q overlap log
    holds '.cases[0].behind_lock'
}

@test "a pinned table's lock and handles are not blamed on the backend under test" {
    printf '%s\n' 'ticks = 2' 'threads = 2' '[table rows]' 'live = 100' \
        '[table sparks]' 'live = 100' 'backend = dense' >pinned.ini
    quick pinned.ini -b malloc,zone
    holds '[.cases[] | .behind_lock, .needs_handles] == [false, false, true, true]'
    holds '.scenarios[].notes | any(. == "The table sparks runs on dense in every case, behind a lock.")'
    holds '.[].verdict | test("sparks needs handles")' out/findings.json
    rm -r out
    quick pinned.ini --set table.rows.backend=pool
    holds '[.cases[] | .behind_lock, .needs_handles] == [true, true]'
}

@test "the stated share of objects is freed by another thread" {
    cat >owner.c <<'END'
#include "allocators/backend.h"
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
static int file;
static void *create(const ht_table_config *config) { file = open("frees", O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600); return &file; }
static void *allocate(void *state, size_t size, size_t alignment) { int *block = malloc(size + 16); *block = gettid(); return block + 4; }
static void release(void *state, void *object, size_t size) { write(file, ((int *)object)[-4] == gettid() ? "0\n" : "1\n", 2); free((int *)object - 4); }
const ht_allocator *ht_plugin_allocator(void) {
    static const ht_allocator allocator = {HT_ABI, sizeof allocator, "owner", "", NULL, create, allocate, release, .flags = HT_THREAD_SAFE};
    return &allocator;
}
END
    cc -w -D_GNU_SOURCE -shared -fPIC -I"$ROOT" owner.c -o owner.so
    printf '%s\n' 'ticks = 10' 'threads = 3' 'live = 1000' 'births = 1000' 'deaths = 1000' >share.ini
    for percent in 0 30 100; do
        rm -rf out
        quick share.ini -b ./owner.so --set remote_frees=$percent%
        awk -v wanted=$percent '{ sum += $1 } END { exit !(NR == 10000 && (sum / 100 - wanted) ^ 2 < 4) }' frees
    done
}

@test "with more threads than cores, the verdict says what still holds" {
    run -0 taskset -c 0 heaptick run jobs --ticks 3 --repeats 1 --no-report -b malloc -o crowded
    [[ ${lines[-2]} == *"more threads (4) than cores (1)"*"memory hold"* ]]
    run -0 taskset -c 0 heaptick run jobs --ticks 3 --repeats 1 --no-report -b malloc -o alone --set threads=1
    [[ ${lines[-2]} == "jobs: Only malloc"* && $output != *"than cores"* ]]
}

@test "keys that would do nothing, and tables that are not there, are refused" {
    write_engine
    refused 'unknown table "partciles" (did you mean "particles"?)' quick engine.ini --set table.partciles.capacity=5
    refused 'to name one of the tables (did you mean "particles"?)' quick engine.ini --set phase.calm.table=particle
    refused 'deaths has no effect' quick engine.ini --set table.scratch.victims=expired --set table.scratch.deaths=1
    refused 'remote_frees has no effect without "threads"' quick engine.ini --set remote_frees=5%
    refused 'not a power of two' quick engine.ini --set table.scratch.alignment=24
    refused 'unknown key "births"' quick ecosystem --set table.creatures.births=5
}

@test "a key at the top is refused where a table of the file describes the entities" {
    refused 'as table.entities.live' quick jobs --vary live=100,200
    refused 'as table.entities.lookups' quick jobs --set lookups=5
    quick heavy-churn --ticks 1 -b pool --set table.entities.live=10 --set births=0 --set deaths=0
    holds '.cases[0].metrics.births == 10'
}

@test "a file of tables does the same work after show has printed it" {
    write_engine
    printf '%s\n' 'ticks = 3' '[table sparks]' 'live = 10' >sparks.ini
    for file in engine.ini sparks.ini; do
        quick "$file" -b pool
        expected=$(checksum)
        heaptick show "$file" >shown.ini
        quick shown.ini -b pool
        [ "$(checksum)" = "$expected" ]
    done
}

@test "--set cannot declare a table by misspelling one" {
    write_engine
    refused 'unknown table "partciles" (did you mean "particles"?)' quick engine.ini --set table.partciles.births=5
}

@test "an allocator that can reset is spared the frees, but only when its whole table dies" {
    cat >frame.c <<'END'
#include "allocators/backend.h"
#include <fcntl.h>
#include <unistd.h>
static _Alignas(16) char bytes[1 << 20];
static size_t used;
static int file;
static void *create(const ht_table_config *config) { file = open("calls", O_WRONLY | O_CREAT | O_TRUNC, 0600); return &file; }
static void *allocate(void *state, size_t size, size_t alignment) { return bytes + (used += 32); }
static size_t allocate_many(void *state, size_t count, const size_t *sizes, size_t alignment, void **objects) {
    for (size_t index = 0; index < count; index++) objects[index] = allocate(state, 0, 0);
    return write(file, "many\n", 5) ? count : 0;
}
static void release(void *state, void *object, size_t size) { write(file, "free\n", 5); }
static void reset(void *state) { used = 0, write(file, "reset\n", 6); }
const ht_allocator *ht_plugin_allocator(void) {
    static const ht_allocator allocator = {HT_ABI, sizeof allocator, "frame", "", NULL, create, allocate, release,
                                           .allocate_many = allocate_many, .reset = reset};
    return &allocator;
}
END
    cc -w -shared -fPIC -I"$ROOT" frame.c -o frame.so
    printf '%s\n' 'ticks = 5' 'references = pointers' '[table scratch]' 'births = 10' 'lifetimes = 0' >scratch.ini
    quick scratch.ini -b ./frame.so
    [ "$(sort calls | uniq -c | xargs)" = "5 many 5 reset" ]
    rm -r out
    quick scratch.ini -b ./frame.so --set table.scratch.lifetimes='50% 0, 50% 100' --set table.scratch.live=50
    all_match_the_model
    grep -q free calls
    run ! grep -q reset calls
}

@test "calls that must not overlap do not, even on different tables" {
    cat >shared.c <<'END'
#include "allocators/backend.h"
#include <stdlib.h>
#include <unistd.h>
static _Atomic int inside;
static void linger(int must_be_alone) {
    const int others = inside++;
    usleep(200);
    if ((--inside || others) && must_be_alone) abort();
}
static void *create(const ht_table_config *config) { return &inside; }
static void *allocate(void *state, size_t size, size_t alignment) { linger(!FLAGS); return malloc(size); }
static void release(void *state, void *object, size_t size) { linger(!FLAGS); free(object); }
static void reset(void *state) { linger(1); }
const ht_allocator *ht_plugin_allocator(void) {
    static const ht_allocator allocator = {HT_ABI, sizeof allocator, "shared", "", NULL, create, allocate, release,
                                           .flags = FLAGS, .reset = reset};
    return &allocator;
}
END
    printf '%s\n' 'ticks = 20' 'threads = 3' '[table scratch]' 'births = 6' 'lifetimes = 0' \
        '[table messages]' 'live = 10' 'births = 12' 'lifetimes = 80% 0, 20% 100' >two.ini
    for flags in 0 HT_THREAD_SAFE; do
        cc -w -shared -fPIC -I"$ROOT" -DFLAGS=$flags shared.c -o shared.so
        rm -rf out
        quick two.ini -b ./shared.so
        all_match_the_model
    done
}
