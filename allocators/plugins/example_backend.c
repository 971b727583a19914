/* A whole backend as a plug-in, to copy and fill in: rows in one array, with a free list.
 * `heaptick check` tells you which rule of backend.h a change has broken. */
#include <heaptick/backend.h>
#include <stdlib.h>
#include <string.h>

/* A handle holds the slot in its low 32 bits and the generation in the next 24. */
enum { LAST_GENERATION = 0xFFFFFF, NO_SLOT = -1 };

typedef struct {
    uint32_t generation;
    int32_t next_free;
} slot_state;

typedef struct {
    unsigned char *rows;
    slot_state *slots;
    uint64_t *live; /* a bit a slot */
    size_t stride;
    size_t alignment;
    size_t used;
    size_t room;
    size_t first_room;
    int32_t first_free;
} array_table;

/* heaptick parses, checks and documents these, as in `-b ./array.so:reserve=10k`. */
static const ht_option options[] = {
    {"reserve", HT_OPTION_COUNT, "64", 1, 1 << 24, NULL, "rows to make room for at first"},
    {0},
};

static void *open_table(const ht_table_config *config) {
    array_table *table = calloc(1, sizeof *table);
    if (table) {
        const size_t size = config->max_size ? config->max_size : 1;
        table->alignment = config->alignment;
        table->stride = (size + config->alignment - 1) / config->alignment * config->alignment;
        table->first_room = (size_t)config->options[0].number;
        table->first_free = NO_SLOT;
    }
    return table;
}

static void free_arrays(const array_table *table) {
    free(table->rows);
    free(table->slots);
    free(table->live);
}

static void close_table(void *table) {
    free_arrays(table);
    free(table);
}

/* A failure leaves the table as it was. */
static void grow(array_table *table, size_t wanted) {
    array_table grown = *table;
    grown.room = 2 * wanted > table->first_room ? 2 * wanted : table->first_room;
    if (grown.room > INT32_MAX) {
        return;
    }
    grown.rows = aligned_alloc(grown.alignment, grown.room * grown.stride);
    grown.slots = calloc(grown.room, sizeof *grown.slots);
    grown.live = calloc(grown.room / 64 + 1, sizeof *grown.live);
    if (!grown.rows || !grown.slots || !grown.live) {
        free_arrays(&grown);
        return;
    }
    if (table->used) {
        memcpy(grown.rows, table->rows, table->used * table->stride);
        memcpy(grown.slots, table->slots, table->used * sizeof *grown.slots);
        memcpy(grown.live, table->live, (table->used / 64 + 1) * sizeof *grown.live);
    }
    free_arrays(table);
    *table = grown;
}

static size_t spawn(void *state, size_t count, const size_t *sizes, ht_handle *handles,
                    void **objects) {
    array_table *table = state;
    (void)sizes; /* HT_SAME_SIZE: every size fits the row */
    /* Grow before the loop, since all of a batch's pointers must be good at its end. */
    if (table->used + count > table->room) {
        grow(table, table->used + count);
    }
    for (size_t made = 0; made < count; made++) {
        size_t slot = (size_t)table->first_free;
        if (table->first_free != NO_SLOT) {
            table->first_free = table->slots[slot].next_free;
        } else if (table->used < table->room) {
            slot = table->used++;
            table->slots[slot].generation = 1;
        } else {
            return made;
        }
        table->live[slot / 64] |= (uint64_t)1 << slot % 64;
        handles[made] = (ht_handle)table->slots[slot].generation << 32 | slot;
        objects[made] = table->rows + slot * table->stride;
    }
    return count;
}

static void *find(const array_table *table, ht_handle handle) {
    const size_t slot = (uint32_t)handle;
    return slot < table->used && table->slots[slot].generation == handle >> 32
               ? table->rows + slot * table->stride
               : NULL;
}

/* A slot whose generations have run out is never used again, so old handles stay dead. */
static void vacate(array_table *table, size_t slot) {
    table->live[slot / 64] &= ~((uint64_t)1 << slot % 64);
    if (++table->slots[slot].generation <= LAST_GENERATION) {
        table->slots[slot].next_free = table->first_free;
        table->first_free = (int32_t)slot;
    }
}

static void kill_objects(void *table, size_t count, const ht_handle *handles) {
    for (size_t index = 0; index < count; index++) {
        if (find(table, handles[index])) {
            vacate(table, (uint32_t)handles[index]);
        }
    }
}

static void resolve(void *table, size_t count, const ht_handle *handles, void **objects) {
    for (size_t index = 0; index < count; index++) {
        objects[index] = find(table, handles[index]);
    }
}

static void visit(void *state, ht_visitor visitor, void *context) {
    const array_table *table = state;
    const ht_span span = {
        .count = table->used, .rows = table->rows, .stride = table->stride, .live = table->live};
    visitor(&span, context);
}

static void clear(void *state) {
    array_table *table = state;
    for (size_t slot = table->used; slot-- > 0;) {
        if (table->live[slot / 64] >> slot % 64 & 1) {
            vacate(table, slot);
        }
    }
}

/* With no `account`, the footprint is reported as unknown. RSS is measured all the same. */
const ht_backend *ht_plugin_backend(void) {
    static const ht_backend array = {
        .abi = HT_ABI,
        .struct_size = sizeof array,
        .name = "array",
        .summary = "rows in one array that doubles, with a free list",
        .options = options,
        .flags = HT_SAME_SIZE,
        .open = open_table,
        .close = close_table,
        .spawn = spawn,
        .kill = kill_objects,
        .resolve = resolve,
        .visit = visit,
        .clear = clear,
    };
    return &array;
}
