#include "../evac.h"
#include "strategy_adapter.h"

typedef struct {
    ht_evac evac;
    size_t budget_bytes;
} evac_table;

enum { OPTION_BUDGET, OPTION_SLACK };

#define TEXT_OF(number) #number
#define PERCENT(number) TEXT_OF(number) "%"

static const ht_option options[] = {
    {"budget", HT_OPTION_BYTES, "auto", 0, (int64_t)1 << 40, "auto",
     "the most bytes to move each tick; auto follows the birth rate, and 0 never evacuates"},
    {"slack", HT_OPTION_SHARE, PERCENT(HT_EVAC_SLACK_PERCENT), 0, (int64_t)10 * HT_SHARE_WHOLE,
     NULL, "the dead space to tolerate, as a share of the live bytes"},
    {0},
};

HT_FORWARD(evac, evac_table)
HT_FORWARD_EXTENT(evac, block_pool.bytes)
HT_FORWARD_ZONE(evac, evac_table, unsealed)

static void *open_table(const ht_table_config *config) {
    const ht_setup setup = ht_setup_for(config);
    const int64_t budget = config->options[OPTION_BUDGET].number;
    evac_table *table = ht_pages_map(sizeof *table);
    if (!ht_keep_if(table && ht_evac_create(&table->evac, &setup), table, sizeof *table)) {
        return NULL;
    }
    table->budget_bytes = budget < 0 ? HT_EVAC_AUTO : (size_t)budget;
    table->evac.slack = (size_t)config->options[OPTION_SLACK].number;
    return table;
}

const ht_backend ht_evac_backend = {
    HT_FORWARDED,
    HT_FORWARDED_ZONE,
    .name = "evac",
    .summary = "fills holes first, and moves the survivors out of blocks that stay sparse",
    .options = options,
    .flags = HT_EXACT,
    .open = open_table,
};
