#include "../dense.h"
#include "columns.h"
#include "strategy_adapter.h"

HT_FORWARD(dense, ht_dense)
HT_FORWARD_EXTENT(dense, rows)

static void *open_table(const ht_table_config *config) {
    const ht_setup setup = ht_setup_for(config);
    ht_dense *dense = ht_pages_map(sizeof *dense);
    return ht_keep_if(dense && ht_dense_create(dense, &setup), dense, sizeof *dense);
}

static size_t spawn(void *table, size_t count, const size_t *sizes, ht_handle *handles,
                    void **objects) {
    (void)sizes;
    return ht_dense_spawn_many(table, count, handles, objects);
}

static void resolve(void *table, size_t count, const ht_handle *handles, void **objects) {
    const ht_dense *dense = table;
    ht_handle_map_resolve(&dense->map, dense->rows.base, dense->stride, count, handles, objects);
}

static void maintain(void *table) {
    ht_dense_trim(table);
}

const ht_backend ht_dense_backend = {
    HT_FORWARDED,
    .name = "dense",
    .summary = "a packed array; the last object moves into the place of a dead one",
    .flags = HT_SAME_SIZE | HT_EXACT,
    .open = open_table,
    .spawn = spawn,
    .resolve = resolve,
    .maintain = maintain,
    .columns = &ht_dense_columns,
};
