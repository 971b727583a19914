/* An array for each field, on `fixed`, `pool`, `dense` or `append`.
 *
 * The strategy gives out the handles and decides which row an object has, at its usual cost, and
 * its rule on how long a pointer lasts holds for every field. An object has the same row in every
 * column. A birth, and a move by swap-remove or compaction, touch each column once. Columns have no
 * padding, and are aligned for any type of their field's size. */
#ifndef HT_COLUMNS_H
#define HT_COLUMNS_H

#include "append.h"
#include "dense.h"
#include "fixed.h"
#include "pool.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    HT_FIXED_COLUMNS,
    HT_POOL_COLUMNS,
    HT_DENSE_COLUMNS,
    HT_APPEND_COLUMNS,
    HT_COMPACTABLE_COLUMNS /* `append`, with `ht_columns_compact` */
} ht_column_strategy;

typedef struct ht_column_setup {
    ht_column_strategy strategy;
    size_t field_count;        /* from 1 to HT_FIELDS_MAX */
    const size_t *field_sizes; /* none is 0; read only during the call */
    ht_setup table;            /* its `size` and `alignment` are not read */
} ht_column_setup;

typedef struct ht_columns {
    ht_column_strategy strategy;
    size_t field_count;
    size_t field_sizes[HT_FIELDS_MAX];
    size_t later_bytes; /* of one object's fields after the first */
    union {
        ht_fixed fixed;
        ht_pool pool;
        ht_dense dense;
        ht_append append;
    } first; /* its rows are the first field */
    union {
        ht_region arrays[HT_FIELDS_MAX - 1];
        ht_segments segments[HT_FIELDS_MAX - 1]; /* in a pool, whose rows never move */
    } later;
} ht_columns;

size_t ht_columns_buffer_bytes(const ht_column_setup *setup);

/* Fails if the setup is invalid or its buffer too small, or if `fixed` cannot have its pages. */
bool ht_columns_create(ht_columns *columns, const ht_column_setup *setup);
void ht_columns_destroy(ht_columns *columns);

/* Returns the first field, or NULL without room. All the fields are uninitialised. */
void *ht_columns_spawn(ht_columns *columns, ht_handle *handle);

/* Returns one field of an object, or NULL for a stale handle. */
void *ht_columns_get(const ht_columns *columns, ht_handle handle, size_t field);

/* Ignores a stale handle. */
void ht_columns_kill(ht_columns *columns, ht_handle handle);

/* The same for many objects, and faster. Spawning returns how many it made, and their first fields.
 * Getting fills `places[field]` with `count` pointers, for each field where that is not NULL. */
size_t ht_columns_spawn_many(ht_columns *columns, size_t count, ht_handle *handles, void **objects);
void ht_columns_get_many(const ht_columns *columns, size_t count, const ht_handle *handles,
                         void **const *places);
void ht_columns_kill_many(ht_columns *columns, size_t count, const ht_handle *handles);

/* Yields every live object. On `dense` that is one span with no holes. */
void ht_columns_visit(const ht_columns *columns, ht_column_visitor visitor, void *context);

/* Squeezes out all tombstones at once, keeping the order. Does nothing unless compactable. */
void ht_columns_compact(ht_columns *columns);

void ht_columns_clear(ht_columns *columns);

/* Gives back pages as the strategy's own `trim` does. */
void ht_columns_trim(ht_columns *columns);

/* Yields the ranges of addresses that hold fields. */
void ht_columns_extents(const ht_columns *columns, ht_extent_visitor visitor, void *context);

ht_usage ht_columns_usage(const ht_columns *columns);

/* Returns NULL, or the invariant that is broken. Takes linear time. */
const char *ht_columns_check(const ht_columns *columns);

#ifdef __cplusplus
}
#endif

#endif
