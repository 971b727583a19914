#include "../fixed.h"
#include "columns.h"
#include "strategy_adapter.h"

HT_FORWARD(fixed, ht_fixed)
HT_FORWARD_SAME_SIZE(fixed)
HT_FORWARD_EXTENT(fixed, slab.rows)

static void resolve(void *table, size_t count, const ht_handle *handles, void **objects) {
    ht_fixed_get_many(table, count, handles, objects);
}

const ht_backend ht_fixed_backend = {
    HT_FORWARDED,
    .name = "fixed",
    .summary = "an array that is allocated up front and never grows; reuses the lowest slot",
    .flags = HT_SAME_SIZE | HT_NEVER_GROWS | HT_EXACT | HT_STABLE_ADDRESSES,
    .open = open_table,
    .spawn = spawn,
    .resolve = resolve,
    .columns = &ht_fixed_columns,
};
