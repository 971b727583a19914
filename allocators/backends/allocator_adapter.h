/* One allocation per object, behind a handle table. This turns anything shaped like malloc into a
 * backend. The tables take their pages from the system, so the allocator under test holds the
 * objects and nothing else.
 *
 * A slot holds its object's address beside its generation, as an offset into 16 GiB around the
 * first small object, so a lookup is one load and an object costs 8 bytes and a bit. An object that
 * lies outside that window, or is not aligned to 8, costs 8 bytes and one load more. */
#ifndef HT_ALLOCATOR_ADAPTER_H
#define HT_ALLOCATOR_ADAPTER_H

#include "../handle_map.h"

typedef struct ht_boxed {
    ht_handle_map map;
    ht_region live_bits; /* by slot */
    size_t live;
    uintptr_t window_start;
    size_t window_bytes;     /* 0 until the window is placed */
    ht_region far_addresses; /* of the objects outside it; a free item holds the next free place */
    uint32_t far_used;
    uint32_t far_live;
    uint32_t far_free; /* a place, or 0 for none */
    ht_region sizes;   /* by handle slot, if the allocator's `free` wants them and they vary */
    bool keeps_sizes;
    bool has_relocated; /* by reallocating */
    size_t uniform_size;
    size_t alignment;
    const ht_allocator *allocator;
    void *state;
} ht_boxed;

/* Returns an ht_boxed, or NULL without room. */
void *ht_boxed_open(const ht_allocator *allocator, const ht_table_config *config,
                    bool is_free_sized);
void ht_boxed_close(void *table);
size_t ht_boxed_spawn(void *table, size_t count, const size_t *sizes, ht_handle *handles,
                      void **objects);
void ht_boxed_kill(void *table, size_t count, const ht_handle *handles);
void ht_boxed_resolve(void *table, size_t count, const ht_handle *handles, void **objects);
void ht_boxed_visit(void *table, ht_visitor visitor, void *context);
void ht_boxed_clear(void *table);
void ht_boxed_maintain(void *table);
const char *ht_boxed_check(void *table);

/* Calls `reallocate` on the object, and keeps the address that it returns. Returns NULL for a stale
 * handle or without room. Not for a table whose `free` is sized. */
void *ht_boxed_reallocate(ht_boxed *boxed, ht_handle handle, size_t size,
                          void *(*reallocate)(void *, size_t));

/* The bytes of the tables alone. */
size_t ht_boxed_metadata_bytes(const ht_boxed *boxed);

#define HT_BOXED_CALLS                                                                             \
    .abi = HT_ABI, .struct_size = sizeof(ht_backend), .spawn = ht_boxed_spawn,                     \
    .kill = ht_boxed_kill, .resolve = ht_boxed_resolve, .visit = ht_boxed_visit,                   \
    .clear = ht_boxed_clear, .check = ht_boxed_check

#endif
