/* Append-only: objects are only ever added, and a death leaves a tombstone.
 *
 * Spawn, get and kill take constant time. Memory follows everything ever born, so this suits logs
 * and not populations. A handle is the object's serial number: an object costs one bit, and 4 more
 * bytes where sizes vary. A table that can be compacted needs 12 more, to find what has moved.
 * In a caller's buffer only compacting moves objects; otherwise pointers last until the next
 * spawn or resize. `capacity` counts tombstones too. */
#ifndef HT_APPEND_H
#define HT_APPEND_H

#include "internal/handle_map.h"
#include "setup.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ht_append {
    ht_region bytes;
    ht_region live_bits;
    ht_region starts;  /* where sizes vary: each row's offset, in units of the alignment */
    ht_region owners;  /* where compactable: each row's handle slot */
    ht_handle_map map; /* where compactable */
    bool is_compactable;
    size_t stride; /* 0 where sizes vary */
    size_t alignment;
    size_t rows; /* tombstones included */
    size_t live;
    size_t top_bytes;
    size_t hole_bytes;
    uint64_t first_serial;
    uint64_t moved_bytes;
} ht_append;

size_t ht_append_buffer_bytes(const ht_setup *setup, bool is_compactable);

/* Fails if the setup is invalid or its buffer too small. */
bool ht_append_create(ht_append *append, const ht_setup *setup, bool is_compactable);
void ht_append_destroy(ht_append *append);

/* Returns the uninitialised object, or NULL without room. `size` counts only where sizes vary. */
void *ht_append_spawn(ht_append *append, size_t size, ht_handle *handle);

/* Returns NULL for a stale handle. */
void *ht_append_get(const ht_append *append, ht_handle handle);

/* Ignores a stale handle. */
void ht_append_kill(ht_append *append, ht_handle handle);

/* The same for many objects, and faster. Spawning returns how many it made. */
size_t ht_append_spawn_many(ht_append *append, size_t count, const size_t *sizes,
                            ht_handle *handles, void **objects);
void ht_append_get_many(const ht_append *append, size_t count, const ht_handle *handles,
                        void **objects);
void ht_append_kill_many(ht_append *append, size_t count, const ht_handle *handles);

/* Resizes an object where it lies: the newest to any size, and another to between two thirds and
 * all of its row. Otherwise returns NULL and changes nothing. */
void *ht_append_resize(ht_append *append, ht_handle handle, size_t size);

/* Yields every live object, oldest first; read the spans with `ht_span_each`. */
void ht_append_visit(const ht_append *append, ht_visitor visitor, void *context);

/* Squeezes out all tombstones at once, keeping the order. Does nothing unless compactable. */
void ht_append_compact(ht_append *append);

void ht_append_clear(ht_append *append);

/* Gives back the pages that clearing or compacting has freed. */
void ht_append_trim(ht_append *append);

ht_usage ht_append_usage(const ht_append *append);

/* Returns NULL, or the invariant that is broken. Takes linear time. */
const char *ht_append_check(const ht_append *append);

#ifdef __cplusplus
}
#endif

#endif
