/* For a library that stands in front of a program's malloc, whichever that is. It defines malloc
 * and its kind, and the rest of this folder turns other ways of allocating into calls of those. */
#pragma once

#include "harness/program/inside/hooks/thunks.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ht_malloc_functions {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void (*free)(void *);
    int (*posix_memalign)(void **, size_t, size_t);
    void *(*aligned_alloc)(size_t, size_t);
    void *(*memalign)(size_t, size_t);
    void *(*valloc)(size_t);
    void *(*pvalloc)(size_t);
    size_t (*malloc_usable_size)(void *);
} ht_malloc_functions;

typedef enum { HT_NEXT_UNSOUGHT, HT_NEXT_SOUGHT, HT_NEXT_FOUND } ht_next_stage;

extern HT_HIDDEN ht_malloc_functions ht_next;
extern HT_HIDDEN volatile ht_next_stage ht_next_malloc_stage;

void ht_find_next_malloc(void (*then)(void));

/* The first call fills in `ht_next`, and then calls `then`, which may be NULL. Other libraries'
 * constructors may allocate before ours runs, but not yet from several threads. So this is false
 * only within that first call. */
static inline bool ht_has_next_malloc(void (*then)(void)) {
    if (ht_next_malloc_stage == HT_NEXT_UNSOUGHT) {
        ht_find_next_malloc(then);
    }
    return ht_next_malloc_stage == HT_NEXT_FOUND;
}

/* dlsym may allocate before it has found the real malloc. These bytes are never used twice, so they
 * are zero for calloc, and a free may ignore them. */
extern HT_HIDDEN char ht_early_bytes[16 * 1024];

void *ht_allocate_early(size_t size);

static inline bool ht_is_early(const void *object) {
    return (uintptr_t)object - (uintptr_t)ht_early_bytes < sizeof ht_early_bytes;
}

/* Copies an early object, or none, into a new one from malloc. */
void *ht_resize_early(const void *object, size_t size);
