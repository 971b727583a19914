/* The console classic: an array of `capacity` rows, allocated and touched when it is created.
 *
 * It never grows, and rows never move. A spawn takes the lowest free slot, which keeps the live
 * rows near the front; finding it reads one word per 64 slots passed. Get and kill take constant
 * time. A row costs 4 bytes and 2 bits. A slot lasts for 2^31 - 2 uses; see slots.h. */
#ifndef HT_FIXED_H
#define HT_FIXED_H

#include "internal/slab.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ht_fixed {
    ht_slab slab;
    ht_region free_bits; /* dead and not retired */
    size_t free_count;
    size_t first_free_word; /* no free bit lies in an earlier word */
    size_t capacity;
} ht_fixed;

size_t ht_fixed_buffer_bytes(const ht_setup *setup);

/* Fails if the setup is invalid, its buffer too small, or the system out of pages. */
bool ht_fixed_create(ht_fixed *fixed, const ht_setup *setup);
void ht_fixed_destroy(ht_fixed *fixed);

/* Returns the uninitialised row, or NULL when the array is full. */
void *ht_fixed_spawn(ht_fixed *fixed, ht_handle *handle);

/* Returns NULL for a stale handle. */
static inline void *ht_fixed_get(const ht_fixed *fixed, ht_handle handle) {
    return ht_slab_get(&fixed->slab, handle);
}

/* Ignores a stale handle. */
void ht_fixed_kill(ht_fixed *fixed, ht_handle handle);

/* The same for many objects, and faster. Spawning returns how many it made. */
size_t ht_fixed_spawn_many(ht_fixed *fixed, size_t count, ht_handle *handles, void **objects);
void ht_fixed_get_many(const ht_fixed *fixed, size_t count, const ht_handle *handles,
                       void **objects);
void ht_fixed_kill_many(ht_fixed *fixed, size_t count, const ht_handle *handles);

/* Yields every live row; read the spans with `ht_span_each`. */
void ht_fixed_visit(const ht_fixed *fixed, ht_visitor visitor, void *context);

void ht_fixed_clear(ht_fixed *fixed);
ht_usage ht_fixed_usage(const ht_fixed *fixed);

/* Returns NULL, or the invariant that is broken. Takes linear time. */
const char *ht_fixed_check(const ht_fixed *fixed);

#ifdef __cplusplus
}
#endif

#endif
