#include "workloads/world/commit.h"

#include "workloads/world/changes.h"

#include <string.h>

enum { REMOVAL_LOOKAHEAD = 8 };

static void remove_all(ht_world *world, ht_table *table) {
    ht_changes_empty_table(table, HT_CLEARED);
    while (ht_index_count(&table->object_index)) {
        ht_changes_remove(world, table,
                          ht_index_earlier(&table->object_index, HT_BY_AGE, HT_NO_ENTRY));
    }
}

static void remove_dying(ht_world *world, ht_table *table) {
    if (table->is_clear_queued) {
        remove_all(world, table);
    } else if (table->dying.count) {
        ht_list_sort(&table->dying, &world->spare);
        const ht_keyed *dying = table->dying.items;
        if (table->dying.count == ht_index_count(&table->object_index)) {
            ht_changes_empty_table(table, HT_ALL_DIE);
        }
        for (size_t index = 0; index < table->dying.count; index++) {
            if (index + REMOVAL_LOOKAHEAD < table->dying.count) {
                ht_index_prefetch_removal(&table->object_index,
                                          (uint32_t)dying[index + REMOVAL_LOOKAHEAD].value);
            }
            ht_changes_remove(world, table, (uint32_t)dying[index].value);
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
    if (unborn == ht_index_count(object_index) && !ht_changes_apply(world)) {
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
    ht_changes_remove(world, table, entry);
    world->counts.evicted++;
    return true;
}

static bool snapshot(ht_world *world, ht_table *table) {
    if (!ht_changes_apply(world) || !ht_changes_snapshot(world, table)) {
        return false;
    }
    remove_all(world, table);
    return true;
}

static bool is_full_by_count(const ht_table *table) {
    return table->capacity && ht_index_count(&table->object_index) >= table->capacity;
}

static bool is_full(const ht_table *table, size_t size) {
    return is_full_by_count(table) ||
           (table->capacity_bytes && table->object_index.live_bytes + size > table->capacity_bytes);
}

/* Returns false if the newcomer is not to be born, or on a fault. */
static bool make_room(ht_world *world, ht_table *table, size_t size) {
    const ht_policy policy = table->plan->on_full;
    const bool can_ever_fit = !table->capacity_bytes || size <= table->capacity_bytes;
    bool has_hope = true;
    while (has_hope && is_full(table, size)) {
        if (policy == HT_FAIL_WHEN_FULL) {
            has_hope = ht_changes_fail_as_full(world, table, is_full_by_count(table),
                                               "its on_full is fail");
        } else if (policy == HT_GROW) {
            has_hope = ht_changes_double_capacity(world, table, is_full_by_count(table));
        } else if (policy == HT_DROP || !can_ever_fit) {
            ht_changes_drop(world, table);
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
        ht_changes_admit(world, table, table->next_id - count + index, sizes[place]);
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
    return !has_any || ht_changes_apply(world);
}

bool ht_world_commit(ht_world *world) {
    if (ht_is_playing(&world->schedule)) {
        return ht_changes_play(world);
    }
    ht_table *const end = world->tables + world->table_count;
    for (ht_table *table = world->tables; table < end; table++) {
        remove_dying(world, table);
    }
    for (ht_table *table = world->tables; table < end; table++) {
        admit_births(world, table);
    }
    if (world->fault || !ht_changes_apply(world) || !remove_transients(world)) {
        return false;
    }
    ht_changes_end_tick(world);
    return true;
}
