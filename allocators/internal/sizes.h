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

/* Runs `loop` with `name` standing for `bytes`, compiled apart for the sizes that fields most often
 * have, so that a copy of one is a move or two and no call. */
#define HT_WITH_CONSTANT_SIZE(name, bytes, loop)                                                   \
    switch (bytes) {                                                                               \
        HT_SIZE_CASE(case 4, name, 4, loop)                                                        \
        HT_SIZE_CASE(case 8, name, 8, loop)                                                        \
        HT_SIZE_CASE(case 12, name, 12, loop)                                                      \
        HT_SIZE_CASE(case 16, name, 16, loop)                                                      \
        HT_SIZE_CASE(case 32, name, 32, loop)                                                      \
        HT_SIZE_CASE(case 64, name, 64, loop)                                                      \
        HT_SIZE_CASE(default, name, bytes, loop)                                                   \
    }
#define HT_SIZE_CASE(label, name, bytes, loop)                                                     \
    label : {                                                                                      \
        const size_t name = (bytes);                                                               \
        loop;                                                                                      \
        break;                                                                                     \
    }

#endif
