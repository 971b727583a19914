#include "workloads/world/content_hash.h"

#include "allocators/region.h"

#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

enum { VISITED_BYTES = 32 };

uint64_t ht_digest_object(const ht_table *table, const ht_member *member, const void *object) {
    const size_t skipped = table->plan->handle_bytes;
    if (!object) {
        return ht_scramble(~member->id);
    }
    return XXH3_64bits_withSeed((const char *)object + skipped, member->size - skipped, member->id);
}

uint64_t ht_digest_member(const ht_table *table, const ht_member *member) {
    void *object = NULL;
    table->instance.calls->resolve(table->instance.table, 1, &member->handle, &object);
    return ht_digest_object(table, member, object) + (uintptr_t)object % table->plan->alignment;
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
    const ht_handle *graves = table->graves.items;
    uint64_t revived = 0;
    for (size_t index = 0; index < table->graves.count; index++) {
        void *object = NULL;
        table->instance.calls->resolve(table->instance.table, 1, &graves[index], &object);
        revived += object != NULL;
    }
    return revived;
}

uint64_t ht_digest_world(const ht_world *world) {
    uint64_t hash = 0;
    for (size_t index = 0; index < world->table_count; index++) {
        const ht_table *table = &world->tables[index];
        const size_t skipped = table->plan->handle_bytes;
        visit_digest visited = {skipped, ht_min(table->plan->min_size - skipped, VISITED_BYTES), 0};
        table->instance.calls->visit(table->instance.table, digest_span, &visited);
        uint64_t resolved = 0;
        for (size_t position = 0; position < ht_roster_count(&table->roster); position++) {
            resolved += ht_digest_member(
                table, ht_roster_member(&table->roster, ht_roster_at(&table->roster, position)));
        }
        hash = ht_fold(ht_fold(ht_fold(hash, visited.sum), resolved), count_revived(table));
    }
    return hash;
}
