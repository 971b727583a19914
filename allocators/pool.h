/* Generational recycling: rows of one size, and a stack of free slots.
 *
 * Spawn, get and kill take constant time. The slot freed last is reused first. A row costs 4 bytes
 * and a bit, and 4 more while it is free. The pool stays as large as it ever was, until cleared.
 * Rows never move: a pointer lasts until its object dies. */
#ifndef HT_POOL_H
#define HT_POOL_H

#include "internal/segments.h"
#include "internal/slab.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ht_pool {
    ht_slab slab;
    ht_region free_stack;
    size_t free_count;
    ht_segments rows;
} ht_pool;

size_t ht_pool_buffer_bytes(const ht_setup *setup);

/* Fails if the setup is invalid or its buffer too small. */
bool ht_pool_create(ht_pool *pool, const ht_setup *setup);
void ht_pool_destroy(ht_pool *pool);

/* Returns the uninitialised row, or NULL without room. */
void *ht_pool_spawn(ht_pool *pool, ht_handle *handle);

/* Returns NULL for a stale handle. */
static inline void *ht_pool_get(const ht_pool *pool, ht_handle handle) {
    const uint32_t slot = ht_slots_slot(&pool->slab.slots, handle);
    return ht_slab_holds(&pool->slab, handle)
               ? ht_segments_row(&pool->rows, slot, pool->slab.stride)
               : NULL;
}

/* Ignores a stale handle. */
void ht_pool_kill(ht_pool *pool, ht_handle handle);

/* The same for many objects, and faster. Spawning returns how many it made. */
size_t ht_pool_spawn_many(ht_pool *pool, size_t count, ht_handle *handles, void **objects);
void ht_pool_get_many(const ht_pool *pool, size_t count, const ht_handle *handles, void **objects);
void ht_pool_kill_many(ht_pool *pool, size_t count, const ht_handle *handles);

/* Yields every live row; read the spans with `ht_span_each`. */
void ht_pool_visit(const ht_pool *pool, ht_visitor visitor, void *context);

void ht_pool_clear(ht_pool *pool);

/* Gives all pages back if the pool was cleared and is still empty. */
void ht_pool_trim(ht_pool *pool);

ht_usage ht_pool_usage(const ht_pool *pool);

/* Returns NULL, or the invariant that is broken. Takes linear time. */
const char *ht_pool_check(const ht_pool *pool);

#ifdef __cplusplus
}
#endif

#endif
