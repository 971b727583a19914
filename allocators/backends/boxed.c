#include "boxed.h"

#include "adapter.h"

static void **live_list(const ht_boxed *boxed) {
    return (void **)(void *)boxed->pointers.rows.base;
}

static size_t *size_list(const ht_boxed *boxed) {
    return (size_t *)(void *)boxed->sizes.base;
}

static inline void free_object(const ht_boxed *boxed, void *object, uint32_t slot) {
    const size_t size = boxed->keeps_sizes ? size_list(boxed)[slot] : boxed->uniform_size;
    boxed->allocator->free(boxed->state, object, size);
}

void *ht_boxed_open(const ht_allocator *allocator, const ht_table_config *config,
                    bool is_free_sized) {
    ht_boxed *boxed = ht_pages_map(sizeof *boxed);
    if (!boxed) {
        return NULL;
    }
    const ht_setup setup = {.size = sizeof(void *), .generations = config->generations};
    ht_dense_create(&boxed->pointers, &setup);
    boxed->uniform_size = ht_setup_for(config).size;
    boxed->keeps_sizes = is_free_sized && boxed->uniform_size == 0;
    boxed->alignment = config->alignment;
    boxed->allocator = allocator;
    boxed->state = allocator->create ? allocator->create(config) : boxed;
    return ht_keep_if(boxed->state != NULL, boxed, sizeof *boxed);
}

void ht_boxed_close(void *table) {
    ht_boxed *boxed = table;
    ht_boxed_clear(boxed);
    if (boxed->allocator->destroy) {
        boxed->allocator->destroy(boxed->state);
    }
    ht_dense_destroy(&boxed->pointers);
    ht_region_free(&boxed->sizes);
    ht_pages_unmap(boxed, sizeof *boxed);
}

size_t ht_boxed_spawn(void *table, size_t count, const size_t *sizes, ht_handle *handles,
                      void **objects) {
    ht_boxed *boxed = table;
    const size_t first = boxed->pointers.live;
    const size_t rows = ht_dense_spawn_many(&boxed->pointers, count, handles, objects);
    const bool has_room =
        !boxed->keeps_sizes ||
        ht_region_commit(&boxed->sizes, boxed->pointers.map.slots.used * sizeof(size_t));
    void *(*const allocate)(void *, size_t, size_t) = boxed->allocator->allocate;
    size_t made = 0;
    for (; has_room && made < rows; made++) {
        const size_t size = ht_max(sizes[made], 1);
        void *object = allocate(boxed->state, size, boxed->alignment);
        if (!object) {
            break;
        }
        __builtin_prefetch(object, 1);
        live_list(boxed)[first + made] = object;
        objects[made] = object;
        if (boxed->keeps_sizes) {
            size_list(boxed)[ht_slots_slot(&boxed->pointers.map.slots, handles[made])] = size;
        }
    }
    if (made < rows) {
        ht_dense_kill_many(&boxed->pointers, rows - made, handles + made);
    }
    return made;
}

void ht_boxed_kill(void *table, size_t count, const ht_handle *handles) {
    ht_boxed *boxed = table;
    ht_dense_taken doomed[HT_BATCH_MAX];
    const size_t found = ht_dense_take_pointers(&boxed->pointers, count, handles, doomed);
    for (size_t index = 0; index < found; index++) {
        if (index + HT_LOOKAHEAD < found) {
            /* A free reads the header just before the object, or writes a link into it. */
            const char *soon = doomed[index + HT_LOOKAHEAD].pointer;
            __builtin_prefetch(soon - sizeof(size_t), 1);
            __builtin_prefetch(soon, 1);
        }
        free_object(boxed, doomed[index].pointer, doomed[index].slot);
    }
}

void ht_boxed_resolve(void *table, size_t count, const ht_handle *handles, void **objects) {
    const ht_dense *pointers = &((const ht_boxed *)table)->pointers;
    ht_handle_map_resolve(&pointers->map, pointers->rows.base, sizeof(void *), count, handles,
                          objects);
    for (size_t index = 0; index < count; index++) {
        objects[index] = objects[index] ? *(void **)objects[index] : NULL;
    }
}

void ht_boxed_visit(void *table, ht_visitor visitor, void *context) {
    const ht_boxed *boxed = table;
    const ht_span span = {.count = boxed->pointers.live, .pointers = live_list(boxed)};
    visitor(&span, context);
}

void ht_boxed_clear(void *table) {
    ht_boxed *boxed = table;
    const uint32_t *slots = (const uint32_t *)(void *)boxed->pointers.owners.base;
    const size_t live = boxed->pointers.live;
    for (size_t row = 0; row < live; row++) {
        if (row + HT_LOOKAHEAD < live) {
            __builtin_prefetch(live_list(boxed)[row + HT_LOOKAHEAD], 1);
        }
        free_object(boxed, live_list(boxed)[row], slots[row]);
    }
    ht_dense_clear(&boxed->pointers);
}

void ht_boxed_maintain(void *table) {
    ht_boxed *boxed = table;
    ht_dense_trim(&boxed->pointers);
    ht_region_trim(&boxed->sizes, boxed->pointers.map.slots.used * sizeof(size_t));
}

const char *ht_boxed_check(void *table) {
    return ht_dense_check(&((const ht_boxed *)table)->pointers);
}

size_t ht_boxed_size_of_row(const ht_boxed *boxed, size_t row) {
    const uint32_t *slots = (const uint32_t *)(void *)boxed->pointers.owners.base;
    return boxed->keeps_sizes ? size_list(boxed)[slots[row]] : boxed->uniform_size;
}

size_t ht_boxed_metadata_bytes(const ht_boxed *boxed) {
    return ht_usage_with_struct(ht_dense_usage(&boxed->pointers), sizeof *boxed).footprint_bytes +
           boxed->sizes.committed_bytes;
}
