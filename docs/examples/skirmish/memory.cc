#include "memory.h"

#include <cstdio>
#include <cstdlib>

Arena frame_arena;

void *checked(void *block) {
    if (!block) {
        fputs("skirmish: out of memory\n", stderr);
        abort();
    }
    return block;
}

void *checked_alloc(size_t size) {
    return checked(malloc(size));
}

void *checked_resize(void *block, size_t size) {
    return checked(realloc(block, size));
}

Arena::Arena() {
    ht_setup setup = {};
    setup.alignment = 16;
    checked(ht_arena_create(&arena, &setup, HT_ARENA_BLOCK_BYTES) ? this : nullptr);
}

Arena::~Arena() {
    ht_arena_destroy(&arena);
}
