/* One bit a row, kept in a region. */
#ifndef HT_BITMAP_H
#define HT_BITMAP_H

#include "region.h"

#include <string.h>

static inline uint64_t *ht_bitmap_words(const ht_region *bitmap) {
    return (uint64_t *)(void *)bitmap->base;
}

static inline size_t ht_bitmap_word_count(size_t bits) {
    return (bits + 63) / 64;
}

/* Makes room for `bits`, or as many as fit, and returns how many that is. */
static inline size_t ht_bitmap_fit(ht_region *bitmap, size_t bits) {
    return ht_min(bits, 64 * ht_region_fit(bitmap, ht_bitmap_word_count(bits), sizeof(uint64_t)));
}

static inline bool ht_bitmap_get(const uint64_t *words, size_t bit) {
    return (words[bit / 64] >> bit % 64) & 1;
}

static inline void ht_bitmap_set(uint64_t *words, size_t bit) {
    words[bit / 64] |= (uint64_t)1 << bit % 64;
}

static inline void ht_bitmap_unset(uint64_t *words, size_t bit) {
    words[bit / 64] &= ~((uint64_t)1 << bit % 64);
}

static inline void ht_bitmap_set_range(uint64_t *words, size_t first, size_t end) {
    while (first < end) {
        const size_t length = ht_min(end - first, 64 - first % 64);
        words[first / 64] |= (UINT64_MAX >> (64 - length)) << first % 64;
        first += length;
    }
}

static inline void ht_bitmap_zero(ht_region *bitmap, size_t bits) {
    if (bits) {
        memset(bitmap->base, 0, ht_bitmap_word_count(bits) * sizeof(uint64_t));
    }
}

/* The first bit from `first` that is `value`, or `end` if there is none before it. */
static inline size_t ht_bitmap_find(const uint64_t *words, size_t first, size_t end, bool value) {
    for (; first < end; first += 64 - first % 64) {
        const uint64_t bits = (value ? words[first / 64] : ~words[first / 64]) >> first % 64;
        if (bits) {
            return ht_min(first + (size_t)HT_LOWEST_BIT(bits), end);
        }
    }
    return end;
}

/* One past the highest set bit among the first `bits`. */
static inline size_t ht_bitmap_end(const uint64_t *words, size_t bits) {
    for (size_t word = ht_bitmap_word_count(bits); word > 0; word--) {
        if (words[word - 1]) {
            return word * 64 - 63 + (size_t)HT_HIGHEST_BIT(words[word - 1]);
        }
    }
    return 0;
}

static inline size_t ht_bitmap_count(const uint64_t *words, size_t bits) {
    size_t count = 0;
    for (size_t word = 0; word < ht_bitmap_word_count(bits); word++) {
        count += (size_t)HT_COUNT_BITS(words[word]);
    }
    return count;
}

#endif
