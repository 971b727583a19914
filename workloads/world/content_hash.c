#include "workloads/world/content_hash.h"

#include "allocators/sizes.h"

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
    return XXH3_64bits_withSeed((const char *)object + skipped, entry->size - skipped, entry->id);
}

uint64_t ht_hash_entry(const ht_table *table, const ht_object_info *entry) {
    void *object = NULL;
    table->instance.calls->resolve(table->instance.table, 1, &entry->handle, &object);
    return ht_hash_object(table, entry, object) + (uintptr_t)object % table->plan->alignment;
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
    for (size_t index = 0; index < world->table_count; index++) {
        const ht_table *table = &world->tables[index];
        const size_t skipped = table->plan->handle_bytes;
        visit_digest visited = {skipped, ht_min(table->plan->min_size - skipped, VISITED_BYTES), 0};
        table->instance.calls->visit(table->instance.table, digest_span, &visited);
        uint64_t resolved = 0;
        for (size_t position = 0; position < ht_index_count(&table->object_index); position++) {
            resolved +=
                ht_hash_entry(table, ht_index_info(&table->object_index,
                                                   ht_index_at(&table->object_index, position)));
        }
        hash = ht_fold(ht_fold(ht_fold(hash, visited.sum), resolved), count_revived(table));
    }
    return hash;
}
