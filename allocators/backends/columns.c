#include "columns.h"

#include "../columns.h"
#include "strategy_adapter.h"

typedef struct {
    int64_t compact_every;
    int64_t tick;
    ht_columns columns;
} column_table;

static ht_columns *columns_of(void *table) {
    return &((column_table *)table)->columns;
}

static void *open_as(ht_column_strategy strategy, const ht_table_config *config) {
    const ht_column_setup setup = {strategy, config->field_count, config->field_sizes,
                                   ht_setup_for(config)};
    column_table *table = ht_pages_map(sizeof *table);
    return ht_keep_if(table && ht_columns_create(&table->columns, &setup), table, sizeof *table);
}

static void *open_fixed(const ht_table_config *config) {
    return open_as(HT_FIXED_COLUMNS, config);
}

static void *open_pool(const ht_table_config *config) {
    return open_as(HT_POOL_COLUMNS, config);
}

static void *open_dense(const ht_table_config *config) {
    return open_as(HT_DENSE_COLUMNS, config);
}

static void *open_append(const ht_table_config *config) {
    const int64_t compact_every = config->options[0].number;
    column_table *table =
        open_as(compact_every ? HT_COMPACTABLE_COLUMNS : HT_APPEND_COLUMNS, config);
    if (table) {
        table->compact_every = compact_every;
    }
    return table;
}

static void close_table(void *table) {
    ht_columns_destroy(columns_of(table));
    ht_pages_unmap(table, sizeof(column_table));
}

static size_t spawn(void *table, size_t count, const size_t *sizes, ht_handle *handles,
                    void **objects) {
    (void)sizes;
    return ht_columns_spawn_many(columns_of(table), count, handles, objects);
}

static void kill_objects(void *table, size_t count, const ht_handle *handles) {
    ht_columns_kill_many(columns_of(table), count, handles);
}

static void resolve_fields(void *table, size_t count, const ht_handle *handles,
                           void **const *places) {
    ht_columns_get_many(columns_of(table), count, handles, places);
}

static void resolve(void *table, size_t count, const ht_handle *handles, void **objects) {
    void **const places[HT_FIELDS_MAX] = {objects};
    resolve_fields(table, count, handles, places);
}

static void visit_columns(void *table, ht_column_visitor visitor, void *context) {
    ht_columns_visit(columns_of(table), visitor, context);
}

typedef struct {
    size_t stride;
    ht_visitor visitor;
    void *context;
} relay;

static void narrow_span(const ht_column_span *span, void *context) {
    const relay *next = context;
    next->visitor(&(ht_span){span->count, NULL, span->columns[0], next->stride, span->live},
                  next->context);
}

static void visit(void *table, ht_visitor visitor, void *context) {
    visit_columns(table, narrow_span,
                  &(relay){columns_of(table)->field_sizes[0], visitor, context});
}

static void clear(void *table) {
    ht_columns_clear(columns_of(table));
}

static void maintain(void *state) {
    column_table *table = state;
    if (table->compact_every && table->tick++ % table->compact_every == 0) {
        ht_columns_compact(&table->columns);
    }
    ht_columns_trim(&table->columns);
}

/* The struct's room for further fields is never touched, so it is only address space. */
static void account(void *table, ht_usage *usage) {
    const ht_columns *columns = columns_of(table);
    const size_t field_bytes =
        columns->strategy == HT_POOL_COLUMNS ? sizeof(ht_segments) : sizeof(ht_region);
    *usage = ht_usage_with_struct(ht_columns_usage(columns),
                                  offsetof(column_table, columns.later) +
                                      (columns->field_count - 1) * field_bytes);
}

static const char *check(void *table) {
    return ht_columns_check(columns_of(table));
}

static void extents(void *table, ht_extent_visitor visitor, void *context) {
    ht_columns_extents(columns_of(table), visitor, context);
}

#define COLUMN_CALLS                                                                               \
    HT_FORWARDED, .spawn = spawn, .resolve = resolve, .maintain = maintain,                        \
                  .resolve_fields = resolve_fields, .visit_columns = visit_columns

const ht_backend ht_fixed_columns = {COLUMN_CALLS, .open = open_fixed};
const ht_backend ht_pool_columns = {COLUMN_CALLS, .open = open_pool};
const ht_backend ht_dense_columns = {COLUMN_CALLS, .open = open_dense};
const ht_backend ht_append_columns = {COLUMN_CALLS, .open = open_append};
