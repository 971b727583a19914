#include "memory.h"

#include <cstdio>
#include <cstdlib>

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
