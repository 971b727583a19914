#include "workloads/world/world.h"

#include "allocators/backends/allocator_adapter.h"
#include "allocators/backends/router.h"
#include "allocators/internal/sizes.h"
#include "base/quantity.h"

#include <string.h>
#include <unistd.h>

/* Stands for the entity in the random stream that picks victims. */
#define VICTIM_STREAM UINT64_MAX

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
                                        .options = host->options,
                                        .field_count =
                                            table->has_columns ? table->plan->field_count : 0,
                                        .field_sizes = table->plan->field_sizes};
        ht_instance_open(&table->instance, host->backend, &config, host->class_peaks);
    }
}

bool ht_world_open(ht_world *world, const ht_workload_plan *workload_plan,
                   const ht_table_host *hosts) {
    world->workload_plan = workload_plan;
    world->table_count = workload_plan->table_count;
    world->share_count = ht_is_replay(workload_plan) ? 1 : ht_max(workload_plan->thread_count, 1);
    world->random = ht_random_for(world->seed, VICTIM_STREAM, 0);
    pthread_mutex_init(&world->lock, NULL);
    for (size_t index = 0; index < world->table_count; index++) {
        const ht_table_plan *plan = &workload_plan->tables[index];
        const bool has_columns = plan->wants_columns && hosts[index].backend->columns;
        const bool needs_lock = world->threading != HT_ONE_THREAD &&
                                ht_needs_lock(workload_plan, hosts[index].backend->flags);
        world->tables[index] = (ht_table){
            .plan = plan,
            .backend = hosts[index].backend,
            .has_columns = has_columns,
            .gathered = has_columns ? ht_scratch_take(plan->max_size) : NULL,
            .object_index.tracks_use = !ht_is_playing(&world->schedule) &&
                                       plan->on_full == HT_EVICT && plan->victim == HT_LEAST_USED,
            .lock = needs_lock ? &world->lock : NULL,
            .shares = ht_scratch_take(world->share_count * sizeof(ht_table_share)),
            .capacity = plan->capacity,
            .capacity_bytes = plan->capacity_bytes};
        if (ht_is_playing(&world->schedule)) {
            ht_index_reserve(&world->tables[index].object_index, hosts[index].peak_count);
        }
    }
    ht_world_timed(world, HT_PHASE_BIRTH, open_tables, &(opening){world, hosts});
    for (size_t index = 0; index < world->table_count; index++) {
        if (!world->tables[index].instance.table) {
            return HT_WORLD_FAIL(world, HT_FAULT_FULL, "the backend could not open table \"%s\"",
                                 workload_plan->tables[index].name);
        }
        world->tables[index].holds_pointers =
            workload_plan->holds_pointers &&
            world->tables[index].instance.calls->spawn == ht_adapter_spawn;
    }
    return true;
}

void ht_world_close(ht_world *world) {
    for (ht_table *table = world->tables; table < world->tables + world->table_count; table++) {
        ht_list *const lists[] = {
            &table->dying,         &table->birth_sizes,   &table->birth_seeds,   &table->transients,
            &table->birth_entries, &table->birth_handles, &table->stale_handles, &table->leavers,
            &table->removed,       &table->newcomers};
        for (size_t index = 0; index < HT_LENGTH(lists); index++) {
            ht_list_free(lists[index]);
        }
        for (size_t share = 0; share < world->share_count; share++) {
            ht_list_free(&table->shares[share].kills);
            ht_list_free(&table->shares[share].kill_sizes);
        }
        ht_scratch_give(table->shares, world->share_count * sizeof *table->shares);
        if (table->gathered) {
            ht_scratch_give(table->gathered, table->plan->max_size);
        }
        ht_pointer_list_free(&table->pointer_list);
        if (table->instance.table) {
            table->instance.calls->close(table->instance.table);
        }
        if (table->archive_file > 0) {
            close(table->archive_file);
        }
        ht_index_free(&table->object_index);
    }
    ht_list_free(&world->spare);
    ht_list_free(&world->schedule.buffer);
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
    const uint64_t written_bytes = bytes - world->unwritten_bytes;
    world->peak_written_bytes = ht_max(world->peak_written_bytes, written_bytes);
    return !world->most_live_bytes || written_bytes <= world->most_live_bytes ||
           HT_WORLD_FAIL(world, HT_FAULT_MEMORY, "the live objects alone pass the limit of %s",
                         ht_show_bytes((double)world->most_live_bytes).text);
}

void ht_world_advance(ht_world *world) {
    uint64_t counts[offsetof(ht_tick_counts, resizes) / sizeof(uint64_t)];
    memcpy(counts, &world->counts, sizeof counts);
    for (size_t index = 0; index < HT_LENGTH(counts); index++) {
        ht_world_observe(world, counts[index]);
    }
    world->counts = (ht_tick_counts){0};
    world->peak_live_bytes = live_bytes_of(world);
    world->peak_written_bytes = world->peak_live_bytes - world->unwritten_bytes;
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

void ht_table_make_transient(ht_table *table) {
    HT_PUSH(&table->transients, uint64_t, table->next_id - 1);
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

void ht_table_resolve_many(const ht_table *table, size_t count, const ht_handle *handles,
                           void **objects) {
    if (!table->holds_pointers) {
        table->instance.calls->resolve(table->instance.table, count, handles, objects);
        return;
    }
    for (size_t index = 0; index < count; index++) {
        objects[index] = ht_table_resolve(table, handles[index]);
    }
}

void ht_table_visit(const ht_table *table, ht_visitor visitor, void *context) {
    if (table->holds_pointers) {
        ht_pointer_list_visit(&table->pointer_list, visitor, context);
    } else {
        table->instance.calls->visit(table->instance.table, visitor, context);
    }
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

bool ht_world_fail_for_room(ht_world *world, const ht_table *table) {
    return HT_WORLD_FAIL(world, HT_FAULT_FULL, "the backend had no room in table \"%s\"",
                         table->plan->name);
}
