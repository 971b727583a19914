/* An evacuating zone: newborns fill the holes that deaths leave, and 64 KiB blocks that stay sparse
 * are emptied, so that memory comes back.
 *
 * Spawn, get and kill take constant time. A newborn takes the newest hole of its size class or the
 * next, and fresh space only when there is none, so a steady state copies nothing. Sizes over 256
 * bytes are rounded up by at most a sixteenth. `ht_evac_defragment` copies the survivors out of the
 * blocks with the highest (dead / live) x age. An object costs 14 bytes, or 12 and a bit where all
 * are alike. One of more than half a block gets whole blocks of its own, and is never evacuated.
 * Any object's address changes when the table grows, so objects must hold offsets and handles,
 * never pointers, and a pointer lasts only until the next call that changes the table. A table
 * holds at most 32 GiB.
 *
 * In a caller's buffer no size is rounded, a hole is filled only by its very length, and a birth
 * that finds no free block evacuates on the spot. `capacity_bytes` is then sure to fit if no object
 * is over 8 KiB, or if all are alike. */
#ifndef HT_EVAC_H
#define HT_EVAC_H

#include "internal/evac_state.h"
#include "setup.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A budget that follows the rate of births. */
#define HT_EVAC_AUTO SIZE_MAX
#define HT_EVAC_SLACK_PERCENT 7

size_t ht_evac_buffer_bytes(const ht_setup *setup);

/* Fails if the setup is invalid or its buffer too small. */
bool ht_evac_create(ht_evac *evac, const ht_setup *setup);
void ht_evac_destroy(ht_evac *evac);

/* Returns the uninitialised object, or NULL without room or while another is unsealed. */
void *ht_evac_spawn(ht_evac *evac, size_t size, ht_handle *handle);

/* Build and seal, as in zone.h, except that a visit already yields the unsealed object. */
void *ht_evac_begin(ht_evac *evac, size_t size);
void *ht_evac_alloc(ht_evac *evac, size_t size, size_t *offset);
void *ht_evac_extend(ht_evac *evac, size_t size);
ht_handle ht_evac_seal(ht_evac *evac);

/* Returns NULL for a stale handle. */
static inline void *ht_evac_get(const ht_evac *evac, ht_handle handle) {
    const ht_handle_entry *entry = ht_handle_map_find(&evac->map, handle);
    return entry ? evac->block_pool.bytes.base + (size_t)entry->place * 8 : NULL;
}

/* Ignores a stale handle. */
void ht_evac_kill(ht_evac *evac, ht_handle handle);

/* The same for many objects, and faster. Spawning returns how many it made. */
size_t ht_evac_spawn_many(ht_evac *evac, size_t count, const size_t *sizes, ht_handle *handles,
                          void **objects);
void ht_evac_get_many(const ht_evac *evac, size_t count, const ht_handle *handles, void **objects);
void ht_evac_kill_many(ht_evac *evac, size_t count, const ht_handle *handles);

/* Keeps the handle and the contents. NULL, for a stale handle or no room, changes neither.
 * A large object grows into the free blocks after it. One that must be copied gets room to grow by
 * half, except in a caller's buffer. */
void *ht_evac_resize(ht_evac *evac, ht_handle handle, size_t size);

/* Yields every live object; read the spans with `ht_span_each`. */
void ht_evac_visit(const ht_evac *evac, ht_visitor visitor, void *context);

/* While the bytes that have stayed dead since the last call pass the slack, moves at most
 * `budget_bytes` plus one object. Then gives back some of the free blocks. Call it once a tick. It
 * does nothing while an object is unsealed. */
void ht_evac_defragment(ht_evac *evac, size_t budget_bytes);

/* The next `ht_evac_defragment` gives the pages back. */
void ht_evac_clear(ht_evac *evac);

ht_usage ht_evac_usage(const ht_evac *evac);

/* Returns NULL, or the invariant that is broken. Takes linear time. */
const char *ht_evac_check(const ht_evac *evac);

#ifdef __cplusplus
}
#endif

#endif
