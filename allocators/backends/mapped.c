/* A mapping per object: where the router sends what is too large for any size class. An object
 * grows by remapping, which copies nothing. */
#include "../dense.h"
#include "registry.h"
#include "strategy_adapter.h"

typedef struct {
    ht_dense mappings; /* each row is an ht_region */
    size_t object_bytes;
} mapped_table;

static ht_region *mapping_at(const mapped_table *table, size_t row) {
    return (ht_region *)(void *)table->mappings.rows.base + row;
}

static void *open_table(const ht_table_config *config) {
    const ht_setup setup = {.size = sizeof(ht_region), .generations = config->generations};
    mapped_table *table = ht_pages_map(sizeof *table);
    return ht_keep_if(table && ht_dense_create(&table->mappings, &setup), table, sizeof *table);
}

static size_t spawn(void *state, size_t count, const size_t *sizes, ht_handle *handles,
                    void **objects) {
    mapped_table *table = state;
    const size_t rows = ht_dense_spawn_many(&table->mappings, count, handles, objects);
    size_t made = 0;
    for (; made < rows; made++) {
        ht_region *mapping = objects[made];
        *mapping = (ht_region){0};
        if (!ht_region_commit(mapping, sizes[made])) {
            break;
        }
        table->object_bytes += mapping->committed_bytes;
        objects[made] = mapping->base;
    }
    ht_dense_kill_many(&table->mappings, rows - made, handles + made);
    return made;
}

static void kill_objects(void *state, size_t count, const ht_handle *handles) {
    mapped_table *table = state;
    for (size_t index = 0; index < count; index++) {
        ht_region *mapping = ht_dense_get(&table->mappings, handles[index]);
        if (mapping) {
            table->object_bytes -= mapping->committed_bytes;
            ht_region_free(mapping);
            ht_dense_kill(&table->mappings, handles[index]);
        }
    }
}

static void resolve(void *state, size_t count, const ht_handle *handles, void **objects) {
    const mapped_table *table = state;
    for (size_t index = 0; index < count; index++) {
        const ht_region *mapping = ht_dense_get(&table->mappings, handles[index]);
        objects[index] = mapping ? mapping->base : NULL;
    }
}

static void *resize(void *state, ht_handle handle, size_t old_size, size_t new_size) {
    (void)old_size;
    mapped_table *table = state;
    ht_region *mapping = ht_dense_get(&table->mappings, handle);
    const size_t old_bytes = mapping ? mapping->committed_bytes : 0;
    if (!mapping || !ht_region_commit(mapping, new_size)) {
        return NULL;
    }
    ht_region_release(mapping, new_size);
    table->object_bytes += mapping->committed_bytes - old_bytes;
    return mapping->base;
}

static void visit(void *state, ht_visitor visitor, void *context) {
    const mapped_table *table = state;
    for (size_t row = 0; row < table->mappings.live; row++) {
        void *object = mapping_at(table, row)->base;
        visitor(&(ht_span){.count = 1, .pointers = &object}, context);
    }
}

static void clear(void *state) {
    mapped_table *table = state;
    for (size_t row = 0; row < table->mappings.live; row++) {
        ht_region_free(mapping_at(table, row));
    }
    ht_dense_clear(&table->mappings);
    table->object_bytes = 0;
}

static void close_table(void *table) {
    clear(table);
    ht_dense_destroy(table);
    ht_pages_unmap(table, sizeof(mapped_table));
}

static void maintain(void *table) {
    ht_dense_trim(table);
}

static void account(void *state, ht_usage *usage) {
    const mapped_table *table = state;
    const uint64_t table_bytes = ht_dense_usage(&table->mappings).footprint_bytes;
    *usage = ht_usage_with_struct((ht_usage){.object_bytes = table->object_bytes,
                                             .metadata_bytes = table_bytes,
                                             .footprint_bytes = table->object_bytes + table_bytes},
                                  sizeof *table);
}

static const char *check(void *table) {
    return ht_dense_check(table);
}

const ht_backend ht_mapped_backend = {
    .abi = HT_ABI,
    .struct_size = sizeof(ht_backend),
    .name = "mapped",
    .flags = HT_EXACT,
    .open = open_table,
    .close = close_table,
    .spawn = spawn,
    .kill = kill_objects,
    .resolve = resolve,
    .visit = visit,
    .clear = clear,
    .maintain = maintain,
    .account = account,
    .check = check,
    .resize = resize,
};
