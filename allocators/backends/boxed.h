/* One allocation per object, behind a handle table and a dense list of the live ones. This turns
 * anything shaped like malloc into a backend. The tables take their pages from the system, so the
 * allocator under test holds the objects and nothing else. */
#ifndef HT_BOXED_H
#define HT_BOXED_H

#include "../dense.h"

typedef struct ht_boxed {
    ht_dense pointers;
    ht_region sizes; /* by handle slot, if the allocator's `free` wants them and they vary */
    bool keeps_sizes;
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

/* Needs `is_free_sized`. */
size_t ht_boxed_size_of_row(const ht_boxed *boxed, size_t row);

/* The bytes of the tables alone. */
size_t ht_boxed_metadata_bytes(const ht_boxed *boxed);

#define HT_BOXED_CALLS                                                                             \
    .abi = HT_ABI, .struct_size = sizeof(ht_backend), .spawn = ht_boxed_spawn,                     \
    .kill = ht_boxed_kill, .resolve = ht_boxed_resolve, .visit = ht_boxed_visit,                   \
    .clear = ht_boxed_clear, .check = ht_boxed_check

#endif
