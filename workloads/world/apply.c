#include "workloads/world/apply.h"

#include "allocators/sizes.h"

#include <string.h>

struct ht_builder {
    const ht_instance *instance;
    unsigned char *scratch; /* for a backend that cannot build in place */
};

void *ht_builder_grow(ht_builder *builder, size_t size) {
    return builder->scratch ? builder->scratch
                            : builder->instance->calls->build(builder->instance->table, size);
}

static void apply_deaths(void *argument) {
    ht_world *world = argument;
    for (ht_table *table = world->tables; table < world->tables + world->table_count; table++) {
        const ht_handle *kills = table->kills.items;
        for (size_t first = 0; first < table->kills.count; first += HT_BATCH_MAX) {
            table->instance.calls->kill(table->instance.table,
                                        ht_min(table->kills.count - first, HT_BATCH_MAX),
                                        kills + first);
        }
        if (table->is_clear_due) {
            table->instance.calls->clear(table->instance.table);
        }
        table->kills.count = 0;
        table->is_clear_due = false;
    }
}

/* A run of one table's admitted births. Each function below returns how many were born. */
typedef struct {
    size_t count;
    const size_t *sizes;
    const unsigned char *seeds;
    ht_handle *handles;
} spawn_batch;

static size_t spawn_whole(const ht_table *table, spawn_batch births) {
    void *objects[HT_BATCH_MAX];
    const size_t made = table->instance.calls->spawn(table->instance.table, births.count,
                                                     births.sizes, births.handles, objects);
    table->constructor.write(made, objects, births.sizes, births.seeds);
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

static size_t give_birth(const ht_world *world, const ht_table *table, size_t first) {
    const spawn_batch births = {ht_min(table->birth_entries.count - first, HT_BATCH_MAX),
                                (const size_t *)table->birth_sizes.items + first,
                                (const unsigned char *)table->birth_seeds.items +
                                    first * table->constructor.seed_bytes,
                                (ht_handle *)table->birth_handles.items + first};
    if (table->constructor.write) {
        return spawn_whole(table, births);
    }
    return table->instance.calls->build ? build_in_place(table, births)
                                        : build_and_copy(table, births, world->spare.items);
}

/* Leaves in `birth_handles.count` how far each table got. */
static void apply_births(void *argument) {
    ht_world *world = argument;
    for (ht_table *table = world->tables; table < world->tables + world->table_count; table++) {
        size_t born = table->spawned_count;
        for (size_t made = HT_BATCH_MAX; made == HT_BATCH_MAX && born < table->birth_entries.count;
             born += made) {
            made = give_birth(world, table, born);
        }
        table->birth_handles.count = born;
    }
}

static bool record_handles(ht_world *world, ht_table *table) {
    const uint32_t *entries = table->birth_entries.items;
    const ht_handle *handles = table->birth_handles.items;
    if (table->birth_handles.count != table->birth_entries.count) {
        return ht_world_fail_for_room(world, table);
    }
    for (; table->spawned_count < table->birth_entries.count; table->spawned_count++) {
        if (!handles[table->spawned_count]) {
            return HT_WORLD_FAIL(world, HT_FAULT_BACKEND, "the backend gave out the handle 0");
        }
        ht_index_info(&table->object_index, entries[table->spawned_count])->handle =
            handles[table->spawned_count];
    }
    return true;
}

bool ht_apply_changes(ht_world *world) {
    ht_table *const end = world->tables + world->table_count;
    bool has_deaths = false;
    bool has_births = false;
    if (!ht_world_note_growth(world)) {
        return false;
    }
    for (ht_table *table = world->tables; table < end; table++) {
        has_deaths |= table->kills.count > 0 || table->is_clear_due;
        has_births |= table->spawned_count < table->birth_entries.count;
        ht_list_reserve(&table->birth_handles, table->birth_entries.count * sizeof(ht_handle));
        if (table->constructor.build) {
            ht_list_reserve(&world->spare, table->plan->max_size);
        }
    }
    if (has_deaths) {
        ht_world_timed(world, HT_PHASE_DEATH, apply_deaths, world);
    }
    if (has_births) {
        ht_world_timed(world, HT_PHASE_BIRTH, apply_births, world);
    }
    for (ht_table *table = world->tables; has_births && table < end; table++) {
        if (!record_handles(world, table)) {
            return false;
        }
    }
    return true;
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

void ht_apply_maintenance(ht_world *world) {
    ht_world_timed(world, HT_PHASE_MAINTAIN, maintain, world);
}
