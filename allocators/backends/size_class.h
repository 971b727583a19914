/* Size classes, spaced as jemalloc's are: 8, then every 16 bytes to 128, then four to a doubling.
 */
#pragma once

#include <stddef.h>

enum {
    HT_LARGEST_CLASS_BYTES = 256 * 1024,
    HT_OVERSIZE_CLASS = 53, /* everything larger */
    HT_CLASS_COUNT = HT_OVERSIZE_CLASS + 1
};

static inline size_t ht_size_class(size_t size) {
    if (size <= 128) {
        return size <= 8 ? 0 : (size + 15) / 16;
    }
    if (size > HT_LARGEST_CLASS_BYTES) {
        return HT_OVERSIZE_CLASS;
    }
    const size_t doubling = 63 - (size_t)__builtin_clzll(size - 1);
    return 9 + 4 * (doubling - 7) + (((size - 1) >> (doubling - 2)) & 3);
}

static inline size_t ht_class_bytes(size_t size_class) {
    if (size_class <= 8) {
        return size_class ? 16 * size_class : 8;
    }
    return (5 + (size_class - 9) % 4) << (5 + (size_class - 9) / 4);
}
