/* Timed pieces that several workloads share. */
#pragma once

#include "workloads/world/world.h"

#include <string.h>

static inline uint8_t ht_filler(uint32_t id) {
    return (uint8_t)((id * 0x9E3779B1U) >> 24);
}

/* Writes `bytes` copies of a byte that follows from `id`. Short runs avoid the call to memset,
 * which would cost as much as a pool's whole birth. */
static inline void ht_fill(void *start, size_t bytes, uint32_t id) {
    const uint8_t filler = ht_filler(id);
    const uint64_t word = filler * 0x0101010101010101U;
    unsigned char *to = start;
    if (bytes >= 16 && bytes <= 32) {
        const uint64_t words[2] = {word, word};
        memcpy(to, words, 16);
        memcpy(to + bytes - 16, words, 16);
    } else if (bytes >= 8 && bytes < 16) {
        memcpy(to, &word, 8);
        memcpy(to + bytes - 8, &word, 8);
    } else {
        memset(to, filler, bytes);
    }
}

/* The same where sizes vary, and each branch on one is a guess. Stores that overlap take the place
 * of those branches. */
static inline void ht_fill_mixed(void *start, size_t bytes, uint32_t id) {
    enum { STORE_BYTES = 16, MOST_BYTES = 128 };
    const uint64_t word = ht_filler(id) * 0x0101010101010101U;
    const uint64_t words[2] = {word, word};
    const size_t last = bytes - STORE_BYTES;
    if (last > MOST_BYTES - STORE_BYTES) {
        memset(start, ht_filler(id), bytes);
        return;
    }
#pragma GCC unroll 7
    for (size_t offset = 0; offset < MOST_BYTES - STORE_BYTES; offset += STORE_BYTES) {
        memcpy((char *)start + ht_min(offset, last), words, STORE_BYTES);
    }
    memcpy((char *)start + last, words, STORE_BYTES);
}

/* For a constructor's loop: asks for the newborn that it will write a little later. */
HT_INLINE void ht_prefetch_newborn(void *const *objects, size_t index, size_t count) {
    enum { AHEAD = 8 };
    if (index + AHEAD < count) {
        __builtin_prefetch(objects[index + AHEAD], 1);
    }
}

/* Defines a constructor for objects that are copies of their seeds. */
#define HT_DEFINE_COPIER(name, type)                                                               \
    static void name(size_t count, void *const *objects, const size_t *sizes, const void *seeds) { \
        (void)sizes;                                                                               \
        for (size_t index = 0; index < count; index++) {                                           \
            ht_prefetch_newborn(objects, index, count);                                            \
            memcpy(objects[index], (const char *)seeds + index * sizeof(type), sizeof(type));      \
        }                                                                                          \
    }

/* Resolves held handles in batches, and calls `each` with every position and its object or NULL. */
HT_INLINE void ht_look_up(const ht_table *table, size_t count, const ht_handle *handles,
                          void (*each)(size_t position, void *object, void *context),
                          void *context) {
    enum { AHEAD = 16 };
    void *objects[HT_BATCH_MAX];
    for (size_t first = 0; first < count; first += HT_BATCH_MAX) {
        const size_t length = count - first < HT_BATCH_MAX ? count - first : HT_BATCH_MAX;
        ht_table_resolve_many(table, length, handles + first, objects);
        for (size_t index = 0; index < length; index++) {
            if (index + AHEAD < length) {
                __builtin_prefetch(objects[index + AHEAD]);
            }
            each(first + index, objects[index], context);
        }
    }
}
