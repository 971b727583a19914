#include "workloads/world/content_hash.h"

#include "allocators/internal/sizes.h"
#include "workloads/world/fields.h"

#include <string.h>

#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

enum { VISITED_BYTES = 32 };

uint64_t ht_hash_object(const ht_table *table, const ht_object_info *entry, const void *object) {
    const size_t skipped = table->plan->handle_bytes;
    if (!object) {
        return ht_scramble(~entry->id);
    }
    const size_t size = entry->is_sparse ? ht_min(entry->size, HT_SPARSE_HEAD_BYTES) : entry->size;
    return XXH3_64bits_withSeed((const char *)object + skipped, size - skipped, entry->id);
}

static uint64_t hash_row(const ht_table *table, const ht_object_info *entry, const void *object) {
    const size_t alignment = table->holds_pointers ? ht_natural_alignment(table->plan, entry->size)
                                                   : table->plan->alignment;
    return ht_hash_object(table, entry, object) + ((uintptr_t)object & (alignment - 1));
}

uint64_t ht_hash_entry(const ht_table *table, const ht_object_info *entry) {
    if (table->has_columns) {
        const bool is_live = ht_table_gather(table, 1, &entry->handle, table->gathered);
        return ht_hash_object(table, entry, is_live ? table->gathered : NULL);
    }
    return hash_row(table, entry, ht_object_address(table, entry));
}

/* A batch is resolved at once and asked for ahead, unless its objects lie in several tables or in
 * columns. */
static uint64_t hash_batch(const ht_table *table, const ht_object_info *entries, size_t count) {
    enum { AHEAD = 8 };
    const ht_object_info *owners[HT_BATCH_MAX];
    ht_handle handles[HT_BATCH_MAX];
    void *objects[HT_BATCH_MAX];
    size_t found = 0;
    uint64_t sum = 0;
    for (const ht_object_info *entry = entries; entry < entries + count; entry++) {
        if (entry->is_live && (table->has_columns || entry->store)) {
            sum += ht_hash_entry(table, entry);
        } else if (entry->is_live) {
            owners[found] = entry;
            handles[found++] = entry->handle;
        }
    }
    if (found) {
        ht_table_resolve_many(table, found, handles, objects);
    }
    for (size_t index = 0; index < found; index++) {
        __builtin_prefetch(objects[ht_min(index + AHEAD, found - 1)]);
        sum += hash_row(table, owners[index], objects[index]);
    }
    return sum;
}

uint64_t ht_hash_objects(const ht_table *table, const ht_object_info *entries, size_t count) {
    uint64_t sum = 0;
    for (size_t first = 0; first < count; first += HT_BATCH_MAX) {
        sum += hash_batch(table, entries + first, ht_min(count - first, HT_BATCH_MAX));
    }
    return sum;
}

typedef struct {
    size_t skipped_bytes;
    size_t read_bytes;
    uint64_t sum;
} visit_digest;

static void digest_visited(void *object, void *context) {
    visit_digest *digest = context;
    digest->sum += XXH3_64bits((const char *)object + digest->skipped_bytes, digest->read_bytes);
}

static void digest_span(const ht_span *span, void *context) {
    ht_span_each(span, digest_visited, context);
}

typedef struct {
    const ht_table *table;
    visit_digest *digest;
    const ht_column_span *span;
} column_digest;

static void digest_row(size_t row, void *context) {
    const column_digest *job = context;
    const size_t wanted = job->digest->skipped_bytes + job->digest->read_bytes;
    for (size_t field = 0, offset = 0; offset < wanted; field++) {
        const size_t size = job->table->plan->field_sizes[field];
        memcpy((char *)job->table->gathered + offset,
               (const char *)job->span->columns[field] + row * size, size);
        offset += size;
    }
    digest_visited(job->table->gathered, job->digest);
}

static void digest_columns(const ht_column_span *span, void *context) {
    column_digest *job = context;
    job->span = span;
    ht_column_span_each(span, digest_row, job);
}

/* A bare allocator keeps no list of its objects. */
static void visit(const ht_table *table, visit_digest *digest) {
    const ht_object_index *object_index = &table->object_index;
    if (table->has_columns) {
        ht_table_visit_columns(table, digest_columns, &(column_digest){table, digest, NULL});
    } else if (!table->holds_pointers) {
        table->instance.calls->visit(table->instance.table, digest_span, digest);
    }
    for (uint32_t entry = 0; table->holds_pointers && entry < object_index->entries.count;
         entry++) {
        const ht_object_info *object = ht_index_info(object_index, entry);
        if (object->is_live) {
            digest_visited(ht_object_address(table, object), digest);
        }
    }
}

static uint64_t count_revived(const ht_table *table) {
    const ht_handle *stale_handles = table->stale_handles.items;
    uint64_t revived = 0;
    for (size_t index = 0; index < table->stale_handles.count; index++) {
        void *object = NULL;
        table->instance.calls->resolve(table->instance.table, 1, &stale_handles[index], &object);
        revived += object != NULL;
    }
    return revived;
}

uint64_t ht_hash_world(const ht_world *world) {
    uint64_t hash = 0;
    /* A route's objects are on the first table's books. */
    const size_t count = world->workload_plan->replay.route_count ? 1 : world->table_count;
    for (size_t index = 0; index < count; index++) {
        const ht_table *table = &world->tables[index];
        const size_t skipped = table->plan->handle_bytes;
        visit_digest visited = {skipped, ht_min(table->plan->min_size - skipped, VISITED_BYTES), 0};
        visit(table, &visited);
        const ht_list *entries = &table->object_index.entries;
        const uint64_t resolved = ht_hash_objects(table, entries->items, entries->count);
        hash = ht_fold(ht_fold(ht_fold(hash, visited.sum), resolved), count_revived(table));
    }
    return hash;
}
