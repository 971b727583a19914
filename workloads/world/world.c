#include "workloads/world/world.h"

#include "base/quantity.h"
#include "workloads/world/apply.h"
#include "workloads/world/content_hash.h"
#include "workloads/world/snapshot.h"

#include <string.h>
#include <unistd.h>

/* Stands for the entity in the random stream that picks victims. */
#define VICTIM_STREAM UINT64_MAX

enum { REMOVAL_LOOKAHEAD = 8 };

typedef struct {
    ht_world *world;
    const ht_table_host *hosts;
} opening;

static size_t capacity_for(const ht_table_plan *plan, const ht_table_host *host) {
    if (plan->capacity || !(host->backend->flags & HT_NEVER_GROWS)) {
        return plan->capacity;
    }
    const bool is_uniform = plan->min_size == plan->max_size && plan->max_size > 0;
    return plan->capacity_bytes && is_uniform ? plan->capacity_bytes / plan->max_size
                                              : host->peak_count;
}

static void open_tables(void *argument) {
    const opening *job = argument;
    for (size_t index = 0; index < job->world->table_count; index++) {
        ht_table *table = &job->world->tables[index];
        const ht_table_host *host = &job->hosts[index];
        const ht_table_config config = {.struct_size = sizeof config,
                                        .name = table->plan->name,
                                        .min_size = table->plan->min_size,
                                        .max_size = table->plan->max_size,
                                        .alignment = table->plan->alignment,
                                        .capacity = capacity_for(table->plan, host),
                                        .capacity_bytes = table->plan->capacity_bytes,
                                        .options = host->options};
        ht_instance_open(&table->instance, host->backend, &config, host->class_peaks);
    }
}

bool ht_world_open(ht_world *world, const ht_workload_plan *workload_plan,
                   const ht_table_host *hosts) {
    world->workload_plan = workload_plan;
    world->table_count = workload_plan->table_count;
    world->random = ht_random_for(world->seed, VICTIM_STREAM, 0);
    for (size_t index = 0; index < world->table_count; index++) {
        const ht_table_plan *plan = &workload_plan->tables[index];
        world->tables[index] = (ht_table){.plan = plan,
                                          .backend = hosts[index].backend,
                                          .object_index.tracks_use = plan->on_full == HT_EVICT &&
                                                                     plan->victim == HT_LEAST_USED,
                                          .capacity = plan->capacity,
                                          .capacity_bytes = plan->capacity_bytes};
    }
    ht_world_timed(world, HT_PHASE_BIRTH, open_tables, &(opening){world, hosts});
    for (size_t index = 0; index < world->table_count; index++) {
        if (!world->tables[index].instance.table) {
            return HT_WORLD_FAIL(world, HT_FAULT_FULL, "the backend could not open table \"%s\"",
                                 workload_plan->tables[index].name);
        }
    }
    return true;
}

void ht_world_close(ht_world *world) {
    for (ht_table *table = world->tables; table < world->tables + world->table_count; table++) {
        ht_list *const lists[] = {
            &table->dying,         &table->birth_sizes,   &table->birth_seeds,  &table->kills,
            &table->birth_entries, &table->birth_handles, &table->stale_handles};
        for (size_t index = 0; index < HT_LENGTH(lists); index++) {
            ht_list_free(lists[index]);
        }
        if (table->instance.table) {
            table->instance.calls->close(table->instance.table);
        }
        if (table->archive_file > 0) {
            close(table->archive_file);
        }
        ht_index_free(&table->object_index);
    }
    ht_list_free(&world->spare);
}

static uint64_t live_bytes_of(const ht_world *world) {
    uint64_t bytes = 0;
    for (size_t index = 0; index < world->table_count; index++) {
        bytes += world->tables[index].object_index.live_bytes;
    }
    return bytes;
}

bool ht_world_note_growth(ht_world *world) {
    const uint64_t bytes = live_bytes_of(world);
    world->peak_live_bytes = bytes > world->peak_live_bytes ? bytes : world->peak_live_bytes;
    return !world->most_live_bytes || bytes <= world->most_live_bytes ||
           HT_WORLD_FAIL(world, HT_FAULT_MEMORY, "the live objects alone pass the limit of %s",
                         ht_show_bytes((double)world->most_live_bytes).text);
}

void ht_world_advance(ht_world *world) {
    uint64_t counts[sizeof world->counts / sizeof(uint64_t)];
    memcpy(counts, &world->counts, sizeof counts);
    for (size_t index = 0; index < HT_LENGTH(counts); index++) {
        ht_world_observe(world, counts[index]);
    }
    world->counts = (ht_tick_counts){0};
    world->peak_live_bytes = live_bytes_of(world);
    world->tick++;
    world->random = ht_random_for(world->seed, VICTIM_STREAM, world->tick);
}

void ht_world_timed(ht_world *world, ht_phase phase, void (*work)(void *), void *argument) {
    if (world->meter) {
        world->meter(world->meter_context, phase, work, argument);
    } else {
        work(argument);
    }
}

/* ---- Queueing ---- */

void *ht_table_birth(ht_table *table, size_t size) {
    table->next_id++;
    HT_PUSH(&table->birth_sizes, size_t, size);
    return ht_list_add(&table->birth_seeds, table->constructor.seed_bytes);
}

static bool queue_death(ht_table *table, uint32_t number) {
    ht_object_info *entry = ht_index_info(&table->object_index, number);
    if (entry->is_dying) {
        return false;
    }
    entry->is_dying = true;
    table->dying_bytes += entry->size;
    HT_PUSH(&table->dying, ht_keyed, ((ht_keyed){entry->id, number}));
    return true;
}

bool ht_table_queue_death(ht_table *table, uint64_t id) {
    const uint32_t entry = ht_index_find(&table->object_index, id);
    return entry != HT_NO_ENTRY && queue_death(table, entry);
}

void ht_table_queue_deaths(ht_world *world, ht_table *table, ht_victim victim, size_t count) {
    ht_object_index *object_index = &table->object_index;
    uint32_t entry = HT_NO_ENTRY;
    while (count && table->dying.count < ht_index_count(object_index)) {
        if (victim == HT_RANDOM) {
            const size_t first = table->picked_count++;
            ht_index_swap(
                object_index, first,
                first + ht_random_below(&world->random, ht_index_count(object_index) - first));
            entry = ht_index_at(object_index, first);
        } else if (victim == HT_NEWEST) {
            entry = ht_index_earlier(object_index, HT_BY_AGE, entry);
        } else {
            entry = ht_index_later(object_index, HT_BY_AGE, entry);
        }
        count -= queue_death(table, entry);
    }
}

void ht_table_queue_clear(ht_table *table) {
    table->is_clear_queued = true;
}

ht_handle ht_table_handle(const ht_table *table, uint64_t id) {
    const uint32_t entry = ht_index_find(&table->object_index, id);
    return entry == HT_NO_ENTRY ? 0 : ht_index_info(&table->object_index, entry)->handle;
}

ht_handle ht_table_stale_handle(const ht_table *table, ht_random *random) {
    const ht_handle *stale_handles = table->stale_handles.items;
    return table->stale_handles.count
               ? stale_handles[ht_random_below(random, table->stale_handles.count)]
               : 0;
}

/* ---- The boundary ---- */

void ht_table_add_stale_handle(ht_table *table, ht_handle handle) {
    if (table->stale_handles.count < HT_STALE_HANDLES) {
        ht_list_add(&table->stale_handles, sizeof handle);
    }
    ((ht_handle *)table->stale_handles.items)[table->death_count++ % HT_STALE_HANDLES] = handle;
}

bool ht_world_fail_for_room(ht_world *world, const ht_table *table) {
    return HT_WORLD_FAIL(world, HT_FAULT_FULL, "the backend had no room in table \"%s\"",
                         table->plan->name);
}

/* Takes an object off the books, and returns its handle. */
static ht_handle remove_object(ht_world *world, ht_table *table, uint32_t entry) {
    const ht_handle handle = ht_index_info(&table->object_index, entry)->handle;
    if (world->hashes_contents) {
        world->content_hash += ht_hash_entry(table, ht_index_info(&table->object_index, entry));
    }
    ht_table_add_stale_handle(table, handle);
    ht_index_remove(&table->object_index, entry);
    world->counts.deaths++;
    return handle;
}

static void remove_all(ht_world *world, ht_table *table) {
    while (ht_index_count(&table->object_index)) {
        remove_object(world, table, ht_index_earlier(&table->object_index, HT_BY_AGE, HT_NO_ENTRY));
    }
    table->is_clear_due = true;
}

static void remove_dying(ht_world *world, ht_table *table) {
    if (table->is_clear_queued) {
        remove_all(world, table);
    } else if (table->dying.count) {
        ht_list_sort(&table->dying, &world->spare);
        const ht_keyed *dying = table->dying.items;
        for (size_t index = 0; index < table->dying.count; index++) {
            if (index + REMOVAL_LOOKAHEAD < table->dying.count) {
                ht_index_prefetch_removal(&table->object_index,
                                          (uint32_t)dying[index + REMOVAL_LOOKAHEAD].value);
            }
            const ht_handle handle = remove_object(world, table, (uint32_t)dying[index].value);
            HT_PUSH(&table->kills, ht_handle, handle);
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
    const ht_handle handle = remove_object(world, table, entry);
    HT_PUSH(&table->kills, ht_handle, handle);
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

bool ht_world_commit(ht_world *world) {
    ht_table *const end = world->tables + world->table_count;
    for (ht_table *table = world->tables; table < end; table++) {
        remove_dying(world, table);
    }
    for (ht_table *table = world->tables; table < end; table++) {
        admit_births(world, table);
    }
    if (world->fault || !ht_apply_changes(world)) {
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
