#!/usr/bin/env bats
# Programs that could slip past the recorder are recorded, or else heaptick says why not.
# shellcheck disable=SC2016,SC2154
load common
load record

setup_file() {
    export PROGRAM=$BATS_FILE_TMPDIR/recorded
    build_program recorded "$PROGRAM"
}

@test "a launcher may set, prepend to or clear LD_PRELOAD, and need not exec" {
    for script in 'export LD_PRELOAD=libjemalloc.so.2; exec "$@"' \
        'export LD_PRELOAD=libjemalloc.so.2:$LD_PRELOAD; exec "$@"' 'unset LD_PRELOAD; "$@"; true' \
        'env -i "$@"; true' '(sleep 0.1; "$@") &'; do
        run -0 heaptick record -o t -- sh -c "$script" sh "$PROGRAM" bullets
        [[ $output == *"operations of recorded"* ]]
        sums_up "$own == 1000 and $adds_up and .lost_processes == 0"
    done
    for call in execle execv posix_spawn; do
        heaptick record -o t -- "$PROGRAM" launch "$call"
        sums_up "$own == 1000"
    done
    [ "$(echo t*)" = t ]
}

@test "the launcher's own malloc is still the program's" {
    heaptick record -o t -- env LD_PRELOAD=libjemalloc.so.2 "$PROGRAM" by-name mallocx sdallocx
    sums_up "$own == 1000 and $adds_up and .frees >= 1000"
}

@test "a daemon is followed, and starts with what it inherited" {
    run -0 heaptick record -o t -- "$PROGRAM" daemon
    [[ $output == *"it was forked"* ]]
    sums_up "$own == 1001 and .frees == 1001 and $adds_up"
}

@test "a module that is opened with RTLD_DEEPBIND is recorded, whichever malloc the program has" {
    build_program allocating_module deep.so -shared -fPIC
    for library in "" libjemalloc.so.2; do
        LD_PRELOAD=$library heaptick record -o t -- "$PROGRAM" modules deep ./deep.so
        sums_up "$adds_up"' and (.sites[0] | [.function, .allocations, .live_bytes_at_end]) == ["module_work", 100, 0]'
    done
}

@test "a malloc library's own functions are recorded once" {
    skip_if_sanitized "it preloads other mallocs, also into heaptick"
    echo '#include <stdlib.h>
        void __libc_free(void *);
        void free_sized(void *object, size_t size) { __libc_free(object); }' | cc -shared -fPIC -x c - -o sized.so
    while read -r library allocate release; do
        LD_PRELOAD=$library heaptick record -o t -- "$PROGRAM" by-name "$allocate" "$release"
        sums_up "$own == 1000 and $adds_up and .frees >= 1000"
    done <<END
libjemalloc.so.2 malloc sdallocx
libjemalloc.so.2 mallocx sdallocx
libmimalloc.so mi_malloc mi_free
libtcmalloc_minimal.so.4 tc_new tc_free_sized
./sized.so malloc free_sized
END
    LD_PRELOAD=libmimalloc.so heaptick record -o t -- "$PROGRAM" texts
    sums_up "$own == 3000 and .frees == 3000 and $adds_up"
}

@test "new that a header routes to mimalloc is recorded" {
    echo '#include <mimalloc-new-delete.h>
        int main() { for (int i = 0; i < 1000; i++) { char *volatile block = new char[5001]; delete[] block; } }' |
        c++ -x c++ - -lmimalloc -o routed
    heaptick record -o t -- ./routed
    sums_up "$own == 1000 and .frees == 1000 and $adds_up"
}

@test "memory that the malloc gave out unseen is measured and reported" {
    ! heaptick check mimalloc 2>&1 | grep 'accounting is unknown' || skip "this mimalloc does not tell what it holds"
    LD_PRELOAD=libmimalloc.so run -0 heaptick record -o t -- "$PROGRAM" private-heap
    [[ $output == *"no recorded call asked for"* ]]
    sums_up '.unseen_bytes > 16000000 and .unseen_bytes < 18000000'
}

@test "a program that cannot be recorded is named behind a launcher too, and the old trace stays" {
    echo old >t
    echo 'int main(void) { return 0; }' >empty.c
    cc -static empty.c -o static
    cc -fsanitize=address empty.c -o sanitized
    refused "AddressSanitizer" heaptick record -o t -- ./sanitized
    refused "static: it is linked statically" heaptick record -o t -- sh -c './static; true'
    run -2 env -u ASAN_OPTIONS heaptick record -o t -- sh -c 'exec ./sanitized'
    [[ $output == *"built with AddressSanitizer"* ]]
    [ "$(cat t*)" = old ]
}

@test "a lost helper is noted, and counts as a loss only if it may have been the program" {
    echo 'int main(void) { return 0; }' | cc -static -x c - -o static
    run -0 heaptick record -o t -- sh -c './static; "$0" play' "$PROGRAM"
    [[ $output == *"cannot record static"* ]]
    sums_up '.lost_processes == 0'
    heaptick record -o t -- sh -c './static; "$0" bullets' "$PROGRAM"
    sums_up '.lost_processes == 1'
}

@test "a signal reaches the program once, whether it is sent to the group or to heaptick" {
    for target in group heaptick; do
        run -0 --separate-stderr setsid -w heaptick record -o t -- "$PROGRAM" signals "$target"
        [ "$output" = 1 ]
    done
}
