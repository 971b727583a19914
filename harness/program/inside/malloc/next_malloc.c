#include "harness/program/inside/malloc/next_malloc.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { PLAIN_ALIGNMENT = 16 };

ht_malloc_functions ht_next;
volatile ht_next_stage ht_next_malloc_stage;
_Alignas(PLAIN_ALIGNMENT) char ht_early_bytes[16 * 1024];
static size_t early_used;

#define FIND(name) (ht_next.name = (__typeof__(ht_next.name))dlsym(RTLD_NEXT, #name))

void ht_find_next_malloc(void (*then)(void)) {
    ht_next_malloc_stage = HT_NEXT_SOUGHT;
    FIND(malloc), FIND(calloc), FIND(realloc), FIND(free), FIND(posix_memalign);
    FIND(aligned_alloc), FIND(memalign), FIND(valloc), FIND(pvalloc), FIND(malloc_usable_size);
    if (then) {
        then();
    }
    ht_next_malloc_stage = HT_NEXT_FOUND;
}

void *ht_allocate_early(size_t size) {
    if (size >= sizeof ht_early_bytes - early_used) {
        return NULL;
    }
    void *object = ht_early_bytes + early_used;
    early_used += (size / PLAIN_ALIGNMENT + 1) * PLAIN_ALIGNMENT;
    return object;
}

void *ht_resize_early(const void *object, size_t size) {
    void *copy = malloc(size);
    const size_t left = object ? (size_t)(ht_early_bytes + early_used - (const char *)object) : 0;
    return copy && object ? memmove(copy, object, size < left ? size : left) : copy;
}

/* The C library makes the next three of malloc and realloc, but a replacement may bypass those.
 * They call the exported names, which a program with its own malloc has taken over. */
HT_EXPORT void *reallocarray(void *object, size_t count, size_t size) {
    size_t bytes = 0;
    return realloc(object, __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes);
}

static char *copy_text(const char *text, size_t length) {
    char *copy = malloc(length + 1);
    if (copy) {
        memcpy(copy, text, length);
        copy[length] = '\0';
    }
    return copy;
}

HT_EXPORT char *strdup(const char *text) {
    return copy_text(text, strlen(text));
}

HT_EXPORT char *strndup(const char *text, size_t most) {
    return copy_text(text, strnlen(text, most));
}
