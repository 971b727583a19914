#include "../dense.h"
#include "columns.h"
#include "strategy_adapter.h"

HT_FORWARD(dense, ht_dense)
HT_FORWARD_SAME_SIZE(dense)
HT_FORWARD_EXTENT(dense, rows)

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
