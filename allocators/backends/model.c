/* The plain model: the simplest store that could work. It shares no code with the strategies, and
 * what it holds after a scenario is what every backend must hold. */
#include "registry.h"

#include <stdlib.h>

typedef struct {
    void *object; /* NULL while the cell is free */
    ht_handle handle;
    size_t next_free;
} cell;

typedef struct {
    cell *cells; /* cell 0 is never used, so that 0 can end the free list */
    size_t count;
    size_t allocated;
    size_t first_free;
    size_t alignment;
} model;

static void *open_table(const ht_table_config *config) {
    model *table = calloc(1, sizeof *table);
    if (table) {
        table->count = 1;
        table->alignment = config->alignment < sizeof(void *) ? sizeof(void *) : config->alignment;
    }
    return table;
}

static cell *take_cell(model *table) {
    if (table->first_free) {
        cell *taken = &table->cells[table->first_free];
        table->first_free = taken->next_free;
        return taken;
    }
    if (table->count >= table->allocated) {
        cell *cells = realloc(table->cells, 2 * table->count * sizeof *cells);
        if (!cells) {
            return NULL;
        }
        table->cells = cells;
        table->allocated = 2 * table->count;
    }
    table->cells[table->count] = (cell){.handle = table->count};
    return &table->cells[table->count++];
}

static cell *find(const model *table, ht_handle handle) {
    const size_t index = (uint32_t)handle;
    const bool is_live = index > 0 && index < table->count && table->cells[index].object &&
                         table->cells[index].handle == handle;
    return is_live ? &table->cells[index] : NULL;
}

static size_t spawn(void *state, size_t count, const size_t *sizes, ht_handle *handles,
                    void **objects) {
    model *table = state;
    for (size_t index = 0; index < count; index++) {
        cell *taken = take_cell(table);
        if (!taken ||
            posix_memalign(&taken->object, table->alignment, sizes[index] ? sizes[index] : 1)) {
            return index;
        }
        taken->handle += (ht_handle)1 << 32;
        handles[index] = taken->handle;
        objects[index] = taken->object;
    }
    return count;
}

static void kill_objects(void *state, size_t count, const ht_handle *handles) {
    model *table = state;
    for (size_t index = 0; index < count; index++) {
        cell *found = find(table, handles[index]);
        if (found) {
            free(found->object);
            found->object = NULL;
            found->next_free = table->first_free;
            table->first_free = (size_t)(found - table->cells);
        }
    }
}

static void resolve(void *table, size_t count, const ht_handle *handles, void **objects) {
    for (size_t index = 0; index < count; index++) {
        const cell *found = find(table, handles[index]);
        objects[index] = found ? found->object : NULL;
    }
}

/* Declines where `realloc` might lose the alignment. */
static void *resize(void *state, ht_handle handle, size_t old_size, size_t new_size) {
    (void)old_size;
    const model *table = state;
    cell *found = find(table, handle);
    if (!found || table->alignment > _Alignof(max_align_t)) {
        return NULL;
    }
    void *object =
        realloc(found->object, new_size > table->alignment ? new_size : table->alignment);
    found->object = object ? object : found->object;
    return object;
}

static void visit(void *state, ht_visitor visitor, void *context) {
    const model *table = state;
    void *pointers[HT_BATCH_MAX];
    for (size_t index = 1; index < table->count;) {
        ht_span span = {.pointers = pointers};
        for (; index < table->count && span.count < HT_BATCH_MAX; index++) {
            if (table->cells[index].object) {
                pointers[span.count++] = table->cells[index].object;
            }
        }
        visitor(&span, context);
    }
}

static void clear(void *state) {
    model *table = state;
    for (size_t index = 1; index < table->count; index++) {
        const ht_handle handle = table->cells[index].handle;
        kill_objects(table, 1, &handle);
    }
}

static void close_table(void *state) {
    model *table = state;
    clear(table);
    free(table->cells);
    free(table);
}

const ht_backend ht_model_backend = {
    .abi = HT_ABI,
    .struct_size = sizeof(ht_backend),
    .name = "model",
    .summary = "the plain model that checksums are compared with",
    .open = open_table,
    .close = close_table,
    .spawn = spawn,
    .kill = kill_objects,
    .resolve = resolve,
    .visit = visit,
    .clear = clear,
    .resize = resize,
};
