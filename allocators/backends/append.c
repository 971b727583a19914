#include "../append.h"
#include "../internal/headroom.h"
#include "columns.h"
#include "strategy_adapter.h"

typedef struct {
    ht_append append;
    int64_t compact_every;
    int64_t tick;
    size_t declined_size; /* of a resize whose copy is about to be spawned */
    size_t roomy_size;    /* what to give that copy, or 0 if none is due */
} append_table;

static const ht_option options[] = {
    {"compact", HT_OPTION_COUNT, "0", 0, INT32_MAX, NULL,
     "squeeze out the tombstones every N ticks; 0 never does"},
    {0},
};

HT_FORWARD(append, append_table)
HT_FORWARD_EXTENT(append, bytes)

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

static size_t spawn(void *state, size_t count, const size_t *sizes, ht_handle *handles,
                    void **objects) {
    append_table *table = state;
    const size_t roomy_size = table->roomy_size;
    table->roomy_size = 0;
    if (roomy_size && count == 1 && sizes[0] == table->declined_size &&
        ht_append_spawn_many(&table->append, 1, &roomy_size, handles, objects)) {
        return 1;
    }
    return ht_append_spawn_many(&table->append, count, sizes, handles, objects);
}

/* A handle names its row, so an object that outgrows its row is declined. The copy that the caller
 * then makes is counted here, and gets headroom. */
static void *resize(void *state, ht_handle handle, size_t old_size, size_t new_size) {
    append_table *table = state;
    void *object = ht_append_resize(&table->append, handle, new_size);
    if (!object && new_size != old_size) {
        table->append.moved_bytes += ht_min(old_size, new_size);
        table->declined_size = new_size;
        table->roomy_size = ht_with_headroom(old_size, new_size, table->append.alignment);
    }
    return object;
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
    HT_FORWARDED,
    .name = "append",
    .summary = "an array that only grows; a dead object's room is never used again",
    .options = options,
    .flags = HT_EXACT,
    .open = open_table,
    .spawn = spawn,
    .resolve = resolve,
    .maintain = maintain,
    .resize = resize,
    .columns = &ht_append_columns,
};
