#include "workloads/world/apply.h"

#include "allocators/backends/allocator_adapter.h"
#include "workloads/world/fields.h"
#include "workloads/world/thread_team.h"

#include <string.h>

struct ht_builder {
    const ht_instance *instance;
    unsigned char *scratch; /* for a backend that cannot build in place */
};

void *ht_builder_grow(ht_builder *builder, size_t size) {
    return builder->scratch ? builder->scratch
                            : builder->instance->calls->build(builder->instance->table, size);
}

static void lock(const ht_table *table) {
    if (table->lock) {
        pthread_mutex_lock(table->lock);
    }
}

static void unlock(const ht_table *table) {
    if (table->lock) {
        pthread_mutex_unlock(table->lock);
    }
}

/* Jobs do not save their objects up to share a lock, so behind one each is a call of its own. That
 * holds in every pass, so that all give a backend the same calls. */
static size_t batch_length(const ht_world *world, const ht_table *table, size_t left) {
    return ht_min(left,
                  ht_needs_lock(world->workload_plan, table->backend->flags) ? 1 : HT_BATCH_MAX);
}

static void *object_of(ht_handle handle) {
    return (void *)(uintptr_t)handle; /* NOLINT(performance-no-int-to-ptr) */
}

static void free_pointers(const ht_table *table, size_t count, const ht_handle *handles,
                          const uint32_t *sizes) {
    enum { AHEAD = 8 };
    const ht_allocator_adapter *adapter = table->instance.table;
    void (*const release)(void *, void *, size_t) = adapter->allocator->free;
    void *const state = adapter->state;
    for (size_t index = 0; index < count; index++) {
        if (index + AHEAD < count) {
            __builtin_prefetch(object_of(handles[index + AHEAD]), 1);
        }
        release(state, object_of(handles[index]), sizes[index]);
    }
}

static void clear(const ht_table *table) {
    const ht_allocator_adapter *adapter = table->instance.table;
    if (table->holds_pointers) {
        adapter->allocator->reset(adapter->state);
    } else {
        table->instance.calls->clear(table->instance.table);
    }
}

/* Not among the threads' shares, because a reset may overlap no other call. */
static void apply_clears(void *argument) {
    ht_world *world = argument;
    for (ht_table *table = world->tables; table < world->tables + world->table_count; table++) {
        if (table->is_clear_due) {
            clear(table);
            table->is_clear_due = false;
        }
    }
}

static void apply_deaths(void *argument, size_t thread) {
    ht_world *world = argument;
    for (ht_table *table = world->tables; table < world->tables + world->table_count; table++) {
        ht_table_share *share = &table->shares[thread];
        const ht_handle *kills = share->kills.items;
        for (size_t first = 0, count = 0; first < share->kills.count; first += count) {
            count = batch_length(world, table, share->kills.count - first);
            lock(table);
            if (table->holds_pointers) {
                free_pointers(table, count, kills + first,
                              (const uint32_t *)share->kill_sizes.items + first);
            } else {
                table->instance.calls->kill(table->instance.table, count, kills + first);
            }
            unlock(table);
        }
        share->kills.count = 0;
        share->kill_sizes.count = 0;
    }
}

/* A run of one table's admitted births. Each function below returns how many were born. */
typedef struct {
    size_t count;
    const size_t *sizes;
    const unsigned char *seeds;
    ht_handle *handles;
} spawn_batch;

static size_t allocate_pointers(const ht_table *table, spawn_batch births, void **objects) {
    const ht_allocator_adapter *adapter = table->instance.table;
    void *(*const allocate)(void *, size_t, size_t) = adapter->allocator->allocate;
    void *const state = adapter->state;
    const size_t alignment = adapter->alignment;
    size_t made = 0;
    if (adapter->allocator->allocate_many) {
        made = adapter->allocator->allocate_many(state, births.count, births.sizes, alignment,
                                                 objects);
    } else {
        while (made < births.count &&
               (objects[made] = allocate(state, births.sizes[made], alignment))) {
            made++;
        }
    }
    _Static_assert(sizeof(ht_handle) == sizeof(void *), "a handle holds a pointer");
    memcpy(births.handles, (void *)objects, made * sizeof(ht_handle));
    return made;
}

/* The lock covers the writing only where another thread's call might move the objects. */
static size_t spawn_whole(ht_table *table, spawn_batch births) {
    const bool is_stable = table->backend->flags & HT_STABLE_ADDRESSES;
    void *objects[HT_BATCH_MAX];
    lock(table);
    const size_t made = table->holds_pointers
                            ? allocate_pointers(table, births, objects)
                            : table->instance.calls->spawn(table->instance.table, births.count,
                                                           births.sizes, births.handles, objects);
    if (is_stable) {
        unlock(table);
    }
    table->constructor.write(made, objects, births.sizes, births.seeds);
    if (!is_stable) {
        unlock(table);
    }
    return made;
}

static size_t spawn_in_columns(ht_table *table, spawn_batch births) {
    void *firsts[HT_BATCH_MAX];
    lock(table);
    const size_t made = table->instance.calls->spawn(table->instance.table, births.count,
                                                     births.sizes, births.handles, firsts);
    ht_table_write_columns(table, made, births.handles, firsts, births.seeds);
    unlock(table);
    return made;
}

static size_t build_in_place(const ht_table *table, spawn_batch births) {
    ht_builder builder = {.instance = &table->instance};
    size_t made = 0;
    while (
        made < births.count &&
        table->constructor.build(&builder, births.seeds + made * table->constructor.seed_bytes)) {
        births.handles[made++] = table->instance.calls->seal(table->instance.table);
    }
    return made;
}

/* A constructor's size is known only when it ends, so each object is spawned after it is built. */
static size_t build_and_copy(const ht_table *table, spawn_batch births, unsigned char *scratch) {
    ht_builder builder = {.scratch = scratch};
    size_t made = 0;
    for (void *object = NULL; made < births.count; made++) {
        table->constructor.build(&builder, births.seeds + made * table->constructor.seed_bytes);
        if (!table->instance.calls->spawn(table->instance.table, 1, &births.sizes[made],
                                          &births.handles[made], &object)) {
            break;
        }
        memcpy(object, scratch, births.sizes[made]);
    }
    return made;
}

static size_t give_birth(const ht_world *world, ht_table *table, size_t first, size_t count) {
    const spawn_batch births = {count, (const size_t *)table->birth_sizes.items + first,
                                (const unsigned char *)table->birth_seeds.items +
                                    first * table->constructor.seed_bytes,
                                (ht_handle *)table->birth_handles.items + first};
    if (table->has_columns) {
        return spawn_in_columns(table, births);
    }
    if (table->constructor.write) {
        return spawn_whole(table, births);
    }
    return table->instance.calls->build ? build_in_place(table, births)
                                        : build_and_copy(table, births, world->spare.items);
}

/* Leaves in each share's `next_birth` how far it got. */
static void apply_births(void *argument, size_t thread) {
    ht_world *world = argument;
    for (ht_table *table = world->tables; table < world->tables + world->table_count; table++) {
        ht_table_share *share = &table->shares[thread];
        for (size_t made = 0, count = 0; made == count && share->next_birth < share->births_end;
             share->next_birth += made) {
            count = batch_length(world, table, share->births_end - share->next_birth);
            made = give_birth(world, table, share->next_birth, count);
        }
    }
}

typedef struct {
    ht_world *world;
    void (*work)(void *, size_t);
} shared_work;

static void work_in_turn(void *argument) {
    const shared_work *job = argument;
    for (size_t thread = 0; thread < job->world->share_count; thread++) {
        job->work(job->world, thread);
    }
}

static void run_shares(ht_world *world, ht_phase phase, void (*work)(void *, size_t)) {
    if (world->threading == HT_ONE_THREAD || world->share_count == 1) {
        ht_world_timed(world, phase, work_in_turn, &(shared_work){world, work});
        return;
    }
    world->team = world->team ? world->team : ht_scratch_take(sizeof *world->team);
    world->team->world = world;
    world->team->work = work;
    world->team->context = world;
    for (size_t thread = 0; thread < world->share_count; thread++) {
        ht_team_call(world->team, thread);
    }
    ht_team_run(world->team, phase);
}

static bool record_handles(ht_world *world, ht_table *table, size_t thread) {
    const uint32_t *entries = table->birth_entries.items;
    const ht_handle *handles = table->birth_handles.items;
    const ht_table_share *share = &table->shares[thread];
    if (share->next_birth != share->births_end) {
        return ht_world_fail_for_room(world, table);
    }
    for (; table->spawned_count < share->births_end; table->spawned_count++) {
        const uint32_t entry = entries[table->spawned_count];
        const ht_handle handle = handles[table->spawned_count];
        if (!handle) {
            return HT_WORLD_FAIL(world, HT_FAULT_BACKEND, "the backend gave out the handle 0");
        }
        ht_index_info(&table->object_index, entry)->handle = handle;
        ht_index_info(&table->object_index, entry)->thread = (uint8_t)thread;
        if (table->holds_pointers && table->is_visited &&
            !ht_pointer_list_add(&table->pointer_list, entry, ht_table_resolve(table, handle))) {
            return ht_world_fail_for_room(world, table);
        }
    }
    return true;
}

/* Returns whether there are any deaths. The births are dealt out in runs, and where they do not
 * divide evenly the threads take turns. */
static bool deal_out(const ht_world *world, ht_table *table) {
    const size_t count = table->birth_entries.count - table->spawned_count;
    const size_t turn = world->tick % world->share_count;
    bool has_deaths = false;
    for (size_t thread = 0; thread < world->share_count; thread++) {
        ht_table_share *share = &table->shares[thread];
        share->next_birth = table->spawned_count + (count * thread + turn) / world->share_count;
        share->births_end =
            table->spawned_count + (count * (thread + 1) + turn) / world->share_count;
        has_deaths |= share->kills.count > 0;
    }
    return has_deaths;
}

bool ht_apply_changes(ht_world *world) {
    ht_table *const end = world->tables + world->table_count;
    bool has_deaths = false;
    bool has_clears = false;
    bool has_births = false;
    if (!ht_world_note_growth(world)) {
        return false;
    }
    for (ht_table *table = world->tables; table < end; table++) {
        has_deaths |= deal_out(world, table);
        has_clears |= table->is_clear_due;
        has_births |= table->spawned_count < table->birth_entries.count;
        ht_list_reserve(&table->birth_handles, table->birth_entries.count * sizeof(ht_handle));
        if (table->constructor.build) {
            ht_list_reserve(&world->spare, table->plan->max_size);
        }
    }
    if (has_deaths) {
        run_shares(world, HT_PHASE_DEATH, apply_deaths);
    }
    if (has_clears) {
        ht_world_timed(world, HT_PHASE_DEATH, apply_clears, world);
    }
    if (has_births) {
        run_shares(world, HT_PHASE_BIRTH, apply_births);
    }
    for (ht_table *table = world->tables; has_births && table < end; table++) {
        for (size_t thread = 0; !world->fault && thread < world->share_count; thread++) {
            record_handles(world, table, thread);
        }
    }
    return !world->fault;
}

static void maintain(void *argument) {
    const ht_world *world = argument;
    for (size_t index = 0; index < world->table_count; index++) {
        const ht_instance *instance = &world->tables[index].instance;
        if (instance->calls->maintain) {
            instance->calls->maintain(instance->table);
        }
    }
}

/* They end one after another, evenly spread, and the next phase starts a new one in each's place.
 */
static void end_old_threads(const ht_world *world) {
    const uint64_t lifetime = world->workload_plan->thread_lifetime;
    for (size_t thread = 1; world->team && lifetime && thread < world->share_count; thread++) {
        if ((world->tick + lifetime * thread / world->share_count) % lifetime == 0) {
            ht_team_retire(world->team, thread);
        }
    }
}

void ht_apply_maintenance(ht_world *world) {
    end_old_threads(world);
    ht_world_timed(world, HT_PHASE_MAINTAIN, maintain, world);
}
