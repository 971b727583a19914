#include "../zone.h"
#include "strategy_adapter.h"

typedef struct {
    ht_zone zone;
    size_t budget_bytes;
} zone_table;

static const ht_option options[] = {
    {"budget", HT_OPTION_BYTES, "auto", 0, (int64_t)1 << 40, "auto",
     "bytes to slide each tick; auto follows the death rate, and 0 never defragments"},
    {0},
};

HT_FORWARD(zone, zone_table)
HT_FORWARD_EXTENT(zone, bytes)
HT_FORWARD_ZONE(zone, zone_table, is_building)

static void *open_table(const ht_table_config *config) {
    const ht_setup setup = ht_setup_for(config);
    const int64_t budget = config->options[0].number;
    zone_table *table = ht_pages_map(sizeof *table);
    if (table) {
        table->budget_bytes = budget < 0 ? HT_ZONE_AUTO : (size_t)budget;
    }
    return ht_keep_if(table && ht_zone_create(&table->zone, &setup), table, sizeof *table);
}

const ht_backend ht_zone_backend = {
    HT_FORWARDED,
    HT_FORWARDED_ZONE,
    .name = "zone",
    .summary = "fills one region in order, and closes some of its holes in every tick",
    .options = options,
    .flags = HT_EXACT,
    .open = open_table,
};
