#!/usr/bin/env bats
# What a recording knows besides sizes: threads, touches, frames' times and stacks.
# shellcheck disable=SC2154
load common
load record

setup_file() {
    export PROGRAM=$BATS_FILE_TMPDIR/recorded RECORDS=$BATS_FILE_TMPDIR/records
    build_program recorded "$PROGRAM" -O2 -g -fomit-frame-pointer
    build_program trace_records "$RECORDS"
}

has_records() {
    zstd -dc t | "$RECORDS" | tee records.json
    holds "$1" records.json
}

@test "each thread is known, with its frees of others' blocks and its end" {
    heaptick record -o t -- "$PROGRAM" hand-over
    sums_up "$own == 300 and .threads == 301 and .cross_thread_frees == 300 and (.oddities | add) == 0"
    has_records '.thread_ends == 300'
}

@test "threads that are killed in the midst of an event cost nobody else an event" {
    run -0 heaptick record -o t -- "$PROGRAM" killed
    [[ $output == *"which has frames"* ]]
    sums_up "$own == 100000 and .ticks == 100 and $adds_up"
}

@test "pages that were written are reported before the first free, and pages that were read are not" {
    skip_if_sanitized "it preloads other mallocs, also into heaptick"
    for library in "" libjemalloc.so.2 libmimalloc.so libtcmalloc_minimal.so.4; do
        LD_PRELOAD=$library heaptick record -o t -- "$PROGRAM" sparse
        has_records '.sparse >= 4 and .zeroed >= 4 and .touched_kib >= 1024 and .touched_kib <= 1060'
        [ -n "$library" ] || has_records '.touched_kib_at_first_free == .touched_kib'
        sums_up '.knows_touches and .recorded_peak_rss_bytes > 1048576'
        grep -q '"unseen_bytes": null' summary.json
    done
}

@test "a block does not inherit the touches of the one that had its pages" {
    heaptick record -o t -- "$PROGRAM" reuse
    has_records '.sparse == 2 and .touched_kib == 100'
}

@test "a block that grows keeps its contents, and each page is reported once" {
    skip_if_sanitized "it preloads other mallocs, also into heaptick"
    for library in "" libjemalloc.so.2 libmimalloc.so libtcmalloc_minimal.so.4; do
        LD_PRELOAD=$library heaptick record -o t -- "$PROGRAM" grow
        has_records '.touched_kib >= 2050 and .touched_kib <= 2060'
    done
}

@test "marks give frames their times, phases and resets" {
    heaptick record -o t -- "$PROGRAM" play
    sums_up '.ticks == 5 and .tick_work_mean_ns >= 2000000 and .arena_resets == 5 and .frees == 40 and
        .live_objects_at_end == 1 and [.phases[] | .name, .tick] == ["boss fight", 3] and
        (.sites[0] | [.function, .allocations]) == ["play", 40]'
}

@test "the wait in a present is kept apart from work, and counted once if there are marks too" {
    build_program graphics libgraphics.so -shared -fPIC
    build_program presenter presenter -L. -lgraphics -Wl,-rpath,"$PWD"
    heaptick record -o t -- ./presenter nested 5000
    sums_up '.ticks == 12 and .tick_wait_mean_ns >= 5e6'
    heaptick record -o t -- ./presenter marks 5000
    sums_up '.ticks == 4 and .tick_wait_mean_ns >= 3 * 5e6'
}

@test "stacks are taken without frame pointers, and --wrapper and --no-stacks change the sites" {
    heaptick record -o t -- "$PROGRAM" bullets
    sums_up '.sites[0] | .allocations == 1000 and (.function | startswith("take")) and
        (.stack[0].function | startswith("take")) and any(.stack[]; .function == "main")'
    heaptick record -o t --wrapper 'take*' -- "$PROGRAM" bullets
    sums_up '.sites[0].function == "make_bullets"'
    heaptick record -o t --no-stacks -- "$PROGRAM" bullets
    sums_up "$own == 1000 and (.sites | length) == 0"
    refused "--no-stacks" heaptick record -o t --no-stacks --wrapper take -- "$PROGRAM" bullets
}

@test "a module that is loaded after another was closed has its own sites" {
    build_program allocating_module first.so -shared -fPIC -DNAME=first
    build_program allocating_module other.so -shared -fPIC -DNAME=other
    heaptick record -o t -- "$PROGRAM" modules plain ./first.so ./other.so ./first.so
    sums_up "$adds_up"' and [.sites[0, 1] | .function, .allocations] == ["first", 200, "other", 100]'
}

@test "without libunwind a stack is its caller, and a note names the package" {
    mkdir libraries
    echo 'int nothing;' | cc -shared -x c - -o libraries/libunwind.so.8
    run -0 heaptick record -o t -- env LD_LIBRARY_PATH=libraries "$PROGRAM" bullets
    [[ $output == *libunwind8* ]]
    sums_up '.sites[0] | .allocations == 1000 and (.stack | length) == 1'
}

@test "the unwinder keeps out of the descriptors that a script uses" {
    heaptick record -o t -- bash -c 'exec 3>a 4>b 5>c 6>d; declare -A map=([x]=1); echo kept >&4; printf %q ~root'
    [ "$(cat a b c d)" = kept ]
}
