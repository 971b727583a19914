/* Reaching the fields of a table that is stored in columns. */
#pragma once

#include "workloads/world/world.h"

static inline void ht_table_resolve_fields(const ht_table *table, size_t count,
                                           const ht_handle *handles, void **const *places) {
    table->instance.calls->resolve_fields(table->instance.table, count, handles, places);
}

/* One field of each object, or NULL for a stale handle. */
void ht_table_resolve_field(const ht_table *table, size_t field, size_t count,
                            const ht_handle *handles, void **places);

static inline void ht_table_visit_columns(const ht_table *table, ht_column_visitor visitor,
                                          void *context) {
    table->instance.calls->visit_columns(table->instance.table, visitor, context);
}

/* Writes every field of objects that were just spawned. `firsts` are their first fields. */
void ht_table_write_columns(const ht_table *table, size_t count, const ht_handle *handles,
                            void **firsts, const void *seeds);

/* Copies objects out as whole rows, end to end, and skips the row of a stale handle. Returns
 * whether none was stale. */
bool ht_table_gather(const ht_table *table, size_t count, const ht_handle *handles, void *rows);
