#include "../append.h"
#include "adapter.h"

typedef struct {
    ht_append append;
    int64_t compact_every;
    int64_t tick;
} append_table;

static const ht_option options[] = {
    {"compact", HT_OPTION_COUNT, "0", 0, INT32_MAX, NULL,
     "squeeze out the tombstones every N ticks; 0 never does"},
    {0},
};

HT_FORWARD(append, append_table, bytes)

static void *open_table(const ht_table_config *config) {
    const ht_setup setup = ht_setup_for(config);
    const int64_t compact_every = config->options[0].number;
    append_table *table = ht_pages_map(sizeof *table);
    if (table) {
        table->compact_every = compact_every;
    }
    return ht_keep_if(table && ht_append_create(&table->append, &setup, compact_every > 0), table,
                      sizeof *table);
}

static size_t spawn(void *table, size_t count, const size_t *sizes, ht_handle *handles,
                    void **objects) {
    return ht_append_spawn_many(table, count, sizes, handles, objects);
}

static void resolve(void *table, size_t count, const ht_handle *handles, void **objects) {
    ht_append_get_many(table, count, handles, objects);
}

static void maintain(void *state) {
    append_table *table = state;
    if (table->compact_every && table->tick % table->compact_every == 0) {
        ht_append_compact(&table->append);
    }
    table->tick++;
    ht_append_trim(&table->append);
}

const ht_backend ht_append_backend = {
    HT_FORWARDED,       .name = "append",   .summary = "append-only: a death leaves a tombstone",
    .options = options, .flags = HT_EXACT,  .open = open_table,
    .spawn = spawn,     .resolve = resolve, .maintain = maintain,
};
