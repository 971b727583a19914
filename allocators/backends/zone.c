#include "../zone.h"
#include "adapter.h"

typedef struct {
    ht_zone zone;
    size_t budget_bytes;
} zone_table;

static const ht_option options[] = {
    {"budget", HT_OPTION_BYTES, "auto", 0, (int64_t)1 << 40, "auto",
     "bytes to slide each tick; auto follows the death rate, and 0 never defragments"},
    {0},
};

HT_FORWARD(zone, zone_table, bytes)

static void *open_table(const ht_table_config *config) {
    const ht_setup setup = ht_setup_for(config);
    const int64_t budget = config->options[0].number;
    zone_table *table = ht_pages_map(sizeof *table);
    if (table) {
        table->budget_bytes = budget < 0 ? HT_ZONE_AUTO : (size_t)budget;
    }
    return ht_keep_if(table && ht_zone_create(&table->zone, &setup), table, sizeof *table);
}

static size_t spawn(void *table, size_t count, const size_t *sizes, ht_handle *handles,
                    void **objects) {
    return ht_zone_spawn_many(table, count, sizes, handles, objects);
}

static void resolve(void *table, size_t count, const ht_handle *handles, void **objects) {
    ht_zone_get_many(table, count, handles, objects);
}

static void maintain(void *state) {
    zone_table *table = state;
    ht_zone_defragment(&table->zone, table->budget_bytes);
}

static void *resize(void *table, ht_handle handle, size_t old_size, size_t new_size) {
    (void)old_size;
    return ht_zone_resize(table, handle, new_size);
}

static void *build(void *table, size_t size) {
    ht_zone *zone = table;
    return zone->is_building ? ht_zone_extend(zone, size) : ht_zone_begin(zone, size);
}

static ht_handle seal(void *table) {
    return ht_zone_seal(table);
}

const ht_backend ht_zone_backend = {
    HT_FORWARDED,
    .name = "zone",
    .summary = "one region, a bump pointer, and budgeted defragmentation every tick",
    .options = options,
    .flags = HT_EXACT,
    .open = open_table,
    .spawn = spawn,
    .resolve = resolve,
    .maintain = maintain,
    .resize = resize,
    .build = build,
    .seal = seal,
};
