#include "../pool.h"
#include "columns.h"
#include "strategy_adapter.h"

HT_FORWARD(pool, ht_pool)
HT_FORWARD_SAME_SIZE(pool)

static void resolve(void *table, size_t count, const ht_handle *handles, void **objects) {
    ht_pool_get_many(table, count, handles, objects);
}

static void extents(void *table, ht_extent_visitor visitor, void *context) {
    const ht_segments *rows = &((const ht_pool *)table)->rows;
    for (uint32_t segment = 0; segment < rows->count; segment++) {
        const ht_region *region = &rows->regions[segment];
        visitor(segment, region->base, region->committed_bytes, context);
    }
}

static void maintain(void *table) {
    ht_pool_trim(table);
}

const ht_backend ht_pool_backend = {
    HT_FORWARDED,
    .name = "pool",
    .summary = "an array of slots that grows, and reuses the one freed last; nothing moves",
    .flags = HT_SAME_SIZE | HT_EXACT | HT_STABLE_ADDRESSES,
    .open = open_table,
    .spawn = spawn,
    .resolve = resolve,
    .maintain = maintain,
    .columns = &ht_pool_columns,
};
