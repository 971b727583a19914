#!/usr/bin/env bats
# The library where there is no Linux and no GNU C.
load common

# build OUTPUT COMPILER FLAG...
build() {
    "${@:2}" -std=c11 -I"$ROOT" "$ROOT"/allocators/*.c "$ROOT/tests/programs/buffer_only.c" -o "$1"
}

@test "as plain C11 in a buffer, the library puts every object where it usually does" {
    build usual cc
    build strict clang -U__GNUC__ -DHT_BUFFER_ONLY -pedantic-errors -Wall -Wextra -Wconversion -Werror
    build tiny tcc -DHT_BUFFER_ONLY -D__STDC_NO_ATOMICS__
    ./usual >expected
    ./strict | diff expected -
    ./tiny | diff expected -
}

@test "built for a buffer only, it calls nothing but the functions of string.h" {
    cc -std=c11 -DHT_BUFFER_ONLY -fno-stack-protector -r -nostdlib "$ROOT"/allocators/*.c -o whole.o
    nm -uj whole.o | nonempty >needed
    run -1 grep -vxE 'mem(cpy|move|set|cmp)|_GLOBAL_OFFSET_TABLE_|__popcountdi2|__aarch64_ldadd.*' needed
}
