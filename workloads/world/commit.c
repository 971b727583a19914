#include "workloads/world/commit.h"

#include "allocators/backends/allocator_adapter.h"
#include "workloads/world/apply.h"
#include "workloads/world/content_hash.h"
#include "workloads/world/snapshot.h"

#include <string.h>

enum { REMOVAL_LOOKAHEAD = 8 };

/* The thread that made it, or else for a stated share of the objects one of the others. */
static size_t freeing_thread(const ht_world *world, const ht_object_info *object) {
    if (world->share_count == 1) {
        return 0;
    }
    ht_random random = ht_random_for(~world->seed, object->id, 0);
    const bool is_remote =
        ht_random_below(&random, HT_SHARE_WHOLE) < world->workload_plan->remote_frees;
    return (object->thread +
            (is_remote ? 1 + ht_random_below(&random, world->share_count - 1) : 0)) %
           world->share_count;
}

/* Takes an object off the books. Unless the whole table is to be cleared, it is also to be killed.
 */
static void remove_object(ht_world *world, ht_table *table, uint32_t entry, bool is_cleared) {
    const ht_object_info *object = ht_index_info(&table->object_index, entry);
    ht_table_share *share = &table->shares[freeing_thread(world, object)];
    if (world->hashes_contents) {
        world->content_hash += ht_hash_entry(table, object);
    }
    if (!is_cleared) {
        HT_PUSH(&share->kills, ht_handle, object->handle);
    }
    if (!is_cleared && table->holds_pointers) {
        HT_PUSH(&share->kill_sizes, uint32_t, object->size);
    }
    if (table->holds_pointers && table->is_visited) {
        ht_pointer_list_remove(&table->pointer_list, entry);
    }
    ht_table_add_stale_handle(table, object->handle);
    ht_index_remove(&table->object_index, entry);
    world->counts.deaths++;
}

static bool can_reset(const ht_table *table) {
    return table->holds_pointers &&
           ((const ht_allocator_adapter *)table->instance.table)->allocator->reset;
}

static void remove_all(ht_world *world, ht_table *table) {
    table->is_clear_due = !table->holds_pointers || can_reset(table);
    while (ht_index_count(&table->object_index)) {
        remove_object(world, table, ht_index_earlier(&table->object_index, HT_BY_AGE, HT_NO_ENTRY),
                      table->is_clear_due);
    }
}

static void remove_dying(ht_world *world, ht_table *table) {
    if (table->is_clear_queued) {
        remove_all(world, table);
    } else if (table->dying.count) {
        ht_list_sort(&table->dying, &world->spare);
        const ht_keyed *dying = table->dying.items;
        table->is_clear_due =
            can_reset(table) && table->dying.count == ht_index_count(&table->object_index);
        for (size_t index = 0; index < table->dying.count; index++) {
            if (index + REMOVAL_LOOKAHEAD < table->dying.count) {
                ht_index_prefetch_removal(&table->object_index,
                                          (uint32_t)dying[index + REMOVAL_LOOKAHEAD].value);
            }
            remove_object(world, table, (uint32_t)dying[index].value, table->is_clear_due);
        }
    }
    table->dying.count = 0;
    table->dying_bytes = 0;
    table->picked_count = 0;
    table->is_clear_queued = false;
}

/* This tick's newborns are spared for as long as anyone else is left. */
static bool evict_one(ht_world *world, ht_table *table) {
    ht_object_index *object_index = &table->object_index;
    const size_t unborn = table->birth_entries.count - table->spawned_count;
    if (unborn == ht_index_count(object_index) && !ht_apply_changes(world)) {
        return false;
    }
    uint32_t entry =
        ht_index_later(object_index, object_index->tracks_use ? HT_BY_USE : HT_BY_AGE, HT_NO_ENTRY);
    if (table->plan->victim == HT_RANDOM) {
        do {
            entry = ht_index_at(object_index,
                                ht_random_below(&world->random, ht_index_count(object_index)));
        } while (!ht_index_info(object_index, entry)->handle);
    }
    remove_object(world, table, entry, false);
    world->counts.evicted++;
    return true;
}

static bool snapshot(ht_world *world, ht_table *table) {
    if (!ht_apply_changes(world) || !ht_snapshot_write(world, table)) {
        return false;
    }
    remove_all(world, table);
    world->counts.snapshots++;
    return true;
}

static bool is_full_by_count(const ht_table *table) {
    return table->capacity && ht_index_count(&table->object_index) >= table->capacity;
}

static bool is_full(const ht_table *table, size_t size) {
    return is_full_by_count(table) ||
           (table->capacity_bytes && table->object_index.live_bytes + size > table->capacity_bytes);
}

static bool fail_as_full(ht_world *world, const ht_table *table, const char *cause) {
    const bool is_by_count = is_full_by_count(table);
    return HT_WORLD_FAIL(world, HT_FAULT_FULL,
                         "table \"%s\" reached its capacity of %zu %s, and %s", table->plan->name,
                         is_by_count ? table->capacity : table->capacity_bytes,
                         is_by_count ? "objects" : "bytes", cause);
}

/* Returns false if the newcomer is not to be born, or on a fault. */
static bool make_room(ht_world *world, ht_table *table, size_t size) {
    const ht_policy policy = table->plan->on_full;
    const bool can_ever_fit = !table->capacity_bytes || size <= table->capacity_bytes;
    bool has_hope = true;
    while (has_hope && is_full(table, size)) {
        if (policy == HT_FAIL_WHEN_FULL) {
            has_hope = fail_as_full(world, table, "its on_full is fail");
        } else if (policy == HT_GROW && (table->backend->flags & HT_NEVER_GROWS)) {
            has_hope = fail_as_full(world, table, "this backend never grows");
        } else if (policy == HT_GROW) {
            *(is_full_by_count(table) ? &table->capacity : &table->capacity_bytes) *= 2;
            world->counts.growths++;
        } else if (policy == HT_DROP || !can_ever_fit) {
            world->counts.dropped++;
            has_hope = false;
        } else {
            has_hope = policy == HT_EVICT ? evict_one(world, table) : snapshot(world, table);
        }
    }
    return has_hope;
}

static void admit_births(ht_world *world, ht_table *table) {
    const size_t seed_bytes = table->constructor.seed_bytes;
    const size_t count = table->birth_sizes.count;
    size_t *sizes = table->birth_sizes.items;
    unsigned char *seeds = table->birth_seeds.items;
    for (size_t index = 0; index < count && !world->fault; index++) {
        if (!make_room(world, table, sizes[index])) {
            continue;
        }
        const size_t place = table->birth_entries.count;
        if (place != index) {
            sizes[place] = sizes[index];
            memcpy(seeds + place * seed_bytes, seeds + index * seed_bytes, seed_bytes);
        }
        const uint64_t id = table->next_id - count + index;
        HT_PUSH(&table->birth_entries, uint32_t,
                ht_index_add(&table->object_index, id, sizes[place]));
        world->counts.births++;
        world->counts.born_bytes += sizes[place];
        if (place % HT_BATCH_MAX == HT_BATCH_MAX - 1) {
            ht_world_note_growth(world);
        }
    }
}

static bool remove_transients(ht_world *world) {
    bool has_any = false;
    for (ht_table *table = world->tables; table < world->tables + world->table_count; table++) {
        const uint64_t *ids = table->transients.items;
        for (size_t index = 0; index < table->transients.count; index++) {
            has_any |= ht_table_queue_death(table, ids[index]);
        }
        table->transients.count = 0;
        remove_dying(world, table);
    }
    return !has_any || ht_apply_changes(world);
}

bool ht_world_commit(ht_world *world) {
    ht_table *const end = world->tables + world->table_count;
    for (ht_table *table = world->tables; table < end; table++) {
        remove_dying(world, table);
    }
    for (ht_table *table = world->tables; table < end; table++) {
        admit_births(world, table);
    }
    if (world->fault || !ht_apply_changes(world) || !remove_transients(world)) {
        return false;
    }
    for (ht_table *table = world->tables; table < end; table++) {
        table->birth_sizes.count = 0;
        table->birth_seeds.count = 0;
        table->birth_entries.count = 0;
        table->spawned_count = 0;
    }
    ht_apply_maintenance(world);
    return true;
}
