#include "workloads/world/changes.h"

#include "allocators/backends/allocator_adapter.h"
#include "workloads/world/apply.h"
#include "workloads/world/content_hash.h"
#include "workloads/world/snapshot.h"

typedef enum {
    STEP_END,
    STEP_APPLY,
    STEP_SNAPSHOT,
    STEP_DOUBLE_COUNT,
    STEP_DOUBLE_BYTES
} step_kind;

typedef struct {
    uint8_t kind;
    uint8_t table;
} step;

/* Its entry is HT_NO_ENTRY if it was dropped. */
typedef struct {
    uint32_t entry;
    uint32_t size;
} newcomer;

static bool records(const ht_world *world) {
    return world->schedule.mode == HT_RECORDS_SCHEDULE;
}

static void record_step(ht_world *world, step_kind kind, const ht_table *table) {
    if (records(world)) {
        ht_schedule_bytes(&world->schedule,
                          &(step){(uint8_t)kind, (uint8_t)(table - world->tables)}, sizeof(step));
    }
}

/* ---- Deaths ---- */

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

void ht_changes_empty_table(ht_table *table, ht_removal removal) {
    const ht_allocator_adapter *adapter = table->instance.table;
    table->removal = removal;
    table->is_clear_due = table->holds_pointers
                              ? removal != HT_SOME_DIE && adapter->allocator->reset
                              : removal == HT_CLEARED;
}

static inline void send_off(ht_world *world, ht_table *table, uint32_t entry) {
    const ht_object_info *object = ht_index_info(&table->object_index, entry);
    ht_table_share *share = &table->shares[freeing_thread(world, object)];
    if (world->hashes_contents) {
        HT_PUSH(&table->leavers, ht_object_info, *object);
    }
    if (!table->is_clear_due) {
        HT_PUSH(&share->kills, ht_handle, object->handle);
    }
    if (!table->is_clear_due && table->holds_pointers) {
        HT_PUSH(&share->kill_sizes, uint32_t, object->size);
    }
    if (table->holds_pointers && table->is_visited) {
        ht_pointer_list_remove(&table->pointer_list, entry);
    }
    ht_table_add_stale_handle(table, object->handle);
    world->counts.deaths++;
}

void ht_changes_remove(ht_world *world, ht_table *table, uint32_t entry) {
    if (records(world)) {
        HT_PUSH(&table->removed, uint32_t, entry);
    }
    send_off(world, table, entry);
    ht_index_remove(&table->object_index, entry);
}

static void play_removals(ht_world *world, ht_table *table) {
    enum { AHEAD = 16 };
    const uint32_t *entries = table->removed.items;
    ht_changes_empty_table(table, table->removal);
    for (size_t index = 0; index < table->removed.count; index++) {
        if (index + AHEAD < table->removed.count) {
            __builtin_prefetch(ht_index_info(&table->object_index, entries[index + AHEAD]), 1);
        }
        send_off(world, table, entries[index]);
        ht_index_vacate(&table->object_index, entries[index]);
    }
}

/* ---- Births ---- */

void ht_changes_admit(ht_world *world, ht_table *table, uint64_t id, size_t size) {
    const newcomer born = {ht_index_add(&table->object_index, id, size), (uint32_t)size};
    if (records(world)) {
        HT_PUSH(&table->newcomers, newcomer, born);
    }
    HT_PUSH(&table->birth_entries, uint32_t, born.entry);
    world->counts.births++;
    world->counts.born_bytes += born.size;
}

void ht_changes_drop(ht_world *world, ht_table *table) {
    if (records(world)) {
        HT_PUSH(&table->newcomers, newcomer, (newcomer){HT_NO_ENTRY});
    }
    world->counts.dropped++;
}

/* It works on copies, which the compiler can keep in registers. */
static void play_births(ht_world *world, ht_table *table) {
    const newcomer *all = table->newcomers.items;
    const size_t count = table->newcomers.count;
    const size_t first = table->birth_entries.count;
    size_t *sizes = ht_list_reserve(&table->birth_sizes, (first + count) * sizeof *sizes);
    uint32_t *entries = ht_list_reserve(&table->birth_entries, (first + count) * sizeof *entries);
    ht_object_index *object_index = &table->object_index;
    ht_object_info *objects = object_index->entries.items;
    const uint64_t first_id = table->next_id;
    size_t end = first;
    size_t bytes = 0;
    uint32_t highest = 0;
    for (size_t index = 0; index < count; index++) {
        const newcomer born = all[index];
        if (born.entry != HT_NO_ENTRY) {
            objects[born.entry] =
                (ht_object_info){.id = first_id + index, .size = born.size, .is_live = true};
            sizes[end] = born.size;
            entries[end++] = born.entry;
            bytes += born.size;
            highest = born.entry > highest ? born.entry : highest;
        }
    }
    ht_index_note_occupied(object_index, end - first, bytes, highest);
    table->next_id += count;
    table->birth_sizes.count = table->birth_entries.count = end;
    world->counts.births += end - first;
    world->counts.born_bytes += bytes;
    world->counts.dropped += count - (end - first);
}

/* ---- Steps ---- */

/* A table's deaths all come before its births, as they do for its backend. */
static void schedule_table(ht_world *world, ht_table *table) {
    ht_schedule *schedule = &world->schedule;
    ht_schedule_bytes(schedule, &table->removal, sizeof table->removal);
    ht_schedule_list(schedule, &table->removed, sizeof(uint32_t));
    ht_schedule_list(schedule, &table->newcomers, sizeof(newcomer));
    if (ht_is_playing(schedule)) {
        play_removals(world, table);
        play_births(world, table);
    }
    const size_t first = table->spawned_count * table->constructor.seed_bytes;
    const size_t end = table->birth_entries.count * table->constructor.seed_bytes;
    ht_schedule_bytes(schedule, (char *)ht_list_reserve(&table->birth_seeds, end) + first,
                      end - first);
}

bool ht_changes_apply(ht_world *world) {
    record_step(world, STEP_APPLY, world->tables);
    for (ht_table *table = world->tables; table < world->tables + world->table_count; table++) {
        schedule_table(world, table);
        world->content_hash += ht_hash_objects(table, table->leavers.items, table->leavers.count);
        table->leavers.count = 0;
        table->removed.count = 0;
        table->newcomers.count = 0;
        table->removal = HT_SOME_DIE;
    }
    return ht_apply_changes(world);
}

bool ht_changes_snapshot(ht_world *world, ht_table *table) {
    const ht_object_index *object_index = &table->object_index;
    ht_list *entries = &table->removed;
    record_step(world, STEP_SNAPSHOT, table);
    for (uint32_t entry = HT_NO_ENTRY; !ht_is_playing(&world->schedule) &&
                                       (entry = ht_index_later(object_index, HT_BY_AGE, entry));) {
        HT_PUSH(entries, uint32_t, entry);
    }
    ht_schedule_list(&world->schedule, entries, sizeof(uint32_t));
    entries->count = 0;
    world->counts.snapshots++;
    return ht_snapshot_write(world, table, entries->items);
}

bool ht_changes_fail_as_full(ht_world *world, const ht_table *table, bool is_by_count,
                             const char *cause) {
    return HT_WORLD_FAIL(world, HT_FAULT_FULL,
                         "table \"%s\" reached its capacity of %zu %s, and %s", table->plan->name,
                         is_by_count ? table->capacity : table->capacity_bytes,
                         is_by_count ? "objects" : "bytes", cause);
}

bool ht_changes_double_capacity(ht_world *world, ht_table *table, bool is_by_count) {
    record_step(world, is_by_count ? STEP_DOUBLE_COUNT : STEP_DOUBLE_BYTES, table);
    if (table->backend->flags & HT_NEVER_GROWS) {
        return ht_changes_fail_as_full(world, table, is_by_count, "this backend never grows");
    }
    *(is_by_count ? &table->capacity : &table->capacity_bytes) *= 2;
    world->counts.growths++;
    return true;
}

void ht_changes_end_tick(ht_world *world) {
    record_step(world, STEP_END, world->tables);
    ht_schedule_bytes(&world->schedule, &world->counts.evicted, sizeof world->counts.evicted);
    ht_schedule_bytes(&world->schedule, &world->peak_live_bytes, sizeof world->peak_live_bytes);
    for (ht_table *table = world->tables; table < world->tables + world->table_count; table++) {
        table->birth_sizes.count = 0;
        table->birth_seeds.count = 0;
        table->birth_entries.count = 0;
        table->spawned_count = 0;
    }
    ht_apply_maintenance(world);
}

bool ht_changes_play(ht_world *world) {
    while (!world->fault) {
        step next;
        ht_schedule_bytes(&world->schedule, &next, sizeof next);
        if (next.kind == STEP_END) {
            ht_changes_end_tick(world);
            return true;
        }
        if (next.kind == STEP_APPLY) {
            ht_changes_apply(world);
        } else if (next.kind == STEP_SNAPSHOT) {
            ht_changes_snapshot(world, &world->tables[next.table]);
        } else {
            ht_changes_double_capacity(world, &world->tables[next.table],
                                       next.kind == STEP_DOUBLE_COUNT);
        }
    }
    return false;
}
