/* Swap-remove: rows of one size stay packed, so a visit is a loop over a plain array.
 *
 * Spawn, get and kill take constant time. A kill moves the last row into the gap; handles survive
 * that, but pointers last only until the next spawn or kill. A row costs 12 bytes. */
#ifndef HT_DENSE_H
#define HT_DENSE_H

#include "internal/handle_map.h"
#include "setup.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ht_dense {
    ht_region rows;
    ht_region owners; /* each row's handle slot */
    ht_handle_map map;
    size_t stride;
    size_t live;
    uint64_t moved_bytes;
} ht_dense;

size_t ht_dense_buffer_bytes(const ht_setup *setup);

/* Fails if the setup is invalid or its buffer too small. */
bool ht_dense_create(ht_dense *dense, const ht_setup *setup);
void ht_dense_destroy(ht_dense *dense);

/* Returns the uninitialised row, or NULL without room. */
void *ht_dense_spawn(ht_dense *dense, ht_handle *handle);

/* Returns NULL for a stale handle. */
static inline void *ht_dense_get(const ht_dense *dense, ht_handle handle) {
    const ht_handle_entry *entry = ht_handle_map_find(&dense->map, handle);
    return entry ? dense->rows.base + entry->place * dense->stride : NULL;
}

/* Ignores a stale handle. */
void ht_dense_kill(ht_dense *dense, ht_handle handle);

/* The same for many objects, and faster. Spawning returns how many it made. */
size_t ht_dense_spawn_many(ht_dense *dense, size_t count, ht_handle *handles, void **objects);
void ht_dense_kill_many(ht_dense *dense, size_t count, const ht_handle *handles);

/* Kills, and lists the row that each death left for the last row to fill, so that arrays beside the
 * table can follow. Returns how many died. */
size_t ht_dense_kill_listing_rows(ht_dense *dense, size_t count, const ht_handle *handles,
                                  uint32_t *gaps);

typedef struct ht_dense_taken {
    void *pointer;
    uint32_t slot;
} ht_dense_taken;

/* Kills, for a table whose rows are one pointer each at the default alignment. Lists what the dead
 * rows held, and returns how many there were. */
size_t ht_dense_take_pointers(ht_dense *dense, size_t count, const ht_handle *handles,
                              ht_dense_taken *taken);

/* Yields every row, as one span; read it with `ht_span_each`. */
void ht_dense_visit(const ht_dense *dense, ht_visitor visitor, void *context);

/* Takes constant time. */
void ht_dense_clear(ht_dense *dense);

/* Gives back the pages well past the last row. Call it once a tick. */
void ht_dense_trim(ht_dense *dense);

ht_usage ht_dense_usage(const ht_dense *dense);

/* Returns NULL, or the invariant that is broken. Takes linear time. */
const char *ht_dense_check(const ht_dense *dense);

#ifdef __cplusplus
}
#endif

#endif
