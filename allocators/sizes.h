/* Arithmetic on sizes. */
#ifndef HT_SIZES_H
#define HT_SIZES_H

#include <stddef.h>

/* `alignment` is a power of two. */
static inline size_t ht_round_up(size_t bytes, size_t alignment) {
    return (bytes + alignment - 1) & ~(alignment - 1);
}

static inline size_t ht_min(size_t left, size_t right) {
    return left < right ? left : right;
}

static inline size_t ht_max(size_t left, size_t right) {
    return left > right ? left : right;
}

#endif
