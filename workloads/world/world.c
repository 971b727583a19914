#include "workloads/world/world.h"

#include "base/quantity.h"
#include "workloads/world/apply.h"
#include "workloads/world/content_hash.h"
#include "workloads/world/snapshot.h"

#include <string.h>
#include <unistd.h>

/* Stands for the entity in the random stream that picks victims. */
#define VICTIM_STREAM UINT64_MAX

enum { BURIAL_LOOKAHEAD = 8 };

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

bool ht_world_open(ht_world *world, const ht_blueprint *blueprint, const ht_table_host *hosts) {
    world->blueprint = blueprint;
    world->table_count = blueprint->table_count;
    world->random = ht_random_for(world->seed, VICTIM_STREAM, 0);
    for (size_t index = 0; index < world->table_count; index++) {
        const ht_table_plan *plan = &blueprint->tables[index];
        world->tables[index] = (ht_table){.plan = plan,
                                          .backend = hosts[index].backend,
                                          .roster.tracks_use = plan->on_full == HT_EVICT &&
                                                               plan->victim == HT_LEAST_USED,
                                          .capacity = plan->capacity,
                                          .capacity_bytes = plan->capacity_bytes};
    }
    ht_world_timed(world, HT_PHASE_BIRTH, open_tables, &(opening){world, hosts});
    for (size_t index = 0; index < world->table_count; index++) {
        if (!world->tables[index].instance.table) {
            return HT_WORLD_FAIL(world, HT_FAULT_FULL, "the backend could not open table \"%s\"",
                                 blueprint->tables[index].name);
        }
    }
    return true;
}

void ht_world_close(ht_world *world) {
    for (ht_table *table = world->tables; table < world->tables + world->table_count; table++) {
        ht_list *const lists[] = {&table->doomed, &table->birth_sizes,   &table->birth_seeds,
                                  &table->kills,  &table->birth_members, &table->birth_handles,
                                  &table->graves};
        for (size_t index = 0; index < HT_LENGTH(lists); index++) {
            ht_list_free(lists[index]);
        }
        if (table->instance.table) {
            table->instance.calls->close(table->instance.table);
        }
        if (table->archive_file > 0) {
            close(table->archive_file);
        }
        ht_roster_free(&table->roster);
    }
    ht_list_free(&world->spare);
}

static uint64_t live_bytes_of(const ht_world *world) {
    uint64_t bytes = 0;
    for (size_t index = 0; index < world->table_count; index++) {
        bytes += world->tables[index].roster.live_bytes;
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

static bool doom(ht_table *table, uint32_t number) {
    ht_member *member = ht_roster_member(&table->roster, number);
    if (member->is_doomed) {
        return false;
    }
    member->is_doomed = true;
    table->doomed_bytes += member->size;
    HT_PUSH(&table->doomed, ht_keyed, ((ht_keyed){member->id, number}));
    return true;
}

bool ht_table_doom(ht_table *table, uint64_t id) {
    const uint32_t member = ht_roster_find(&table->roster, id);
    return member != HT_NOBODY && doom(table, member);
}

void ht_table_doom_some(ht_world *world, ht_table *table, ht_victim victim, size_t count) {
    ht_roster *roster = &table->roster;
    uint32_t member = HT_NOBODY;
    while (count && table->doomed.count < ht_roster_count(roster)) {
        if (victim == HT_RANDOM) {
            const size_t first = table->picked_count++;
            ht_roster_swap(roster, first,
                           first +
                               ht_random_below(&world->random, ht_roster_count(roster) - first));
            member = ht_roster_at(roster, first);
        } else if (victim == HT_NEWEST) {
            member = ht_roster_earlier(roster, HT_BY_AGE, member);
        } else {
            member = ht_roster_later(roster, HT_BY_AGE, member);
        }
        count -= doom(table, member);
    }
}

void ht_table_doom_all(ht_table *table) {
    table->is_doomed_whole = true;
}

ht_handle ht_table_handle(const ht_table *table, uint64_t id) {
    const uint32_t member = ht_roster_find(&table->roster, id);
    return member == HT_NOBODY ? 0 : ht_roster_member(&table->roster, member)->handle;
}

ht_handle ht_table_stale_handle(const ht_table *table, ht_random *random) {
    const ht_handle *graves = table->graves.items;
    return table->graves.count ? graves[ht_random_below(random, table->graves.count)] : 0;
}

/* ---- The boundary ---- */

void ht_table_add_grave(ht_table *table, ht_handle handle) {
    if (table->graves.count < HT_GRAVES) {
        ht_list_add(&table->graves, sizeof handle);
    }
    ((ht_handle *)table->graves.items)[table->death_count++ % HT_GRAVES] = handle;
}

bool ht_world_fail_for_room(ht_world *world, const ht_table *table) {
    return HT_WORLD_FAIL(world, HT_FAULT_FULL, "the backend had no room in table \"%s\"",
                         table->plan->name);
}

/* Takes an object off the books, and returns its handle. */
static ht_handle bury(ht_world *world, ht_table *table, uint32_t member) {
    const ht_handle handle = ht_roster_member(&table->roster, member)->handle;
    if (world->is_auditing) {
        world->audit += ht_digest_member(table, ht_roster_member(&table->roster, member));
    }
    ht_table_add_grave(table, handle);
    ht_roster_remove(&table->roster, member);
    world->counts.deaths++;
    return handle;
}

static void bury_all(ht_world *world, ht_table *table) {
    while (ht_roster_count(&table->roster)) {
        bury(world, table, ht_roster_earlier(&table->roster, HT_BY_AGE, HT_NOBODY));
    }
    table->is_clear_due = true;
}

static void bury_doomed(ht_world *world, ht_table *table) {
    if (table->is_doomed_whole) {
        bury_all(world, table);
    } else if (table->doomed.count) {
        ht_list_sort(&table->doomed, &world->spare);
        const ht_keyed *doomed = table->doomed.items;
        for (size_t index = 0; index < table->doomed.count; index++) {
            if (index + BURIAL_LOOKAHEAD < table->doomed.count) {
                ht_roster_prefetch_removal(&table->roster,
                                           (uint32_t)doomed[index + BURIAL_LOOKAHEAD].value);
            }
            const ht_handle handle = bury(world, table, (uint32_t)doomed[index].value);
            HT_PUSH(&table->kills, ht_handle, handle);
        }
    }
    table->doomed.count = 0;
    table->doomed_bytes = 0;
    table->picked_count = 0;
    table->is_doomed_whole = false;
}

/* This tick's newborns are spared for as long as anyone else is left. */
static bool evict_one(ht_world *world, ht_table *table) {
    ht_roster *roster = &table->roster;
    const size_t unborn = table->birth_members.count - table->spawned_count;
    if (unborn == ht_roster_count(roster) && !ht_apply_changes(world)) {
        return false;
    }
    uint32_t member =
        ht_roster_later(roster, roster->tracks_use ? HT_BY_USE : HT_BY_AGE, HT_NOBODY);
    if (table->plan->victim == HT_RANDOM) {
        do {
            member = ht_roster_at(roster, ht_random_below(&world->random, ht_roster_count(roster)));
        } while (!ht_roster_member(roster, member)->handle);
    }
    const ht_handle handle = bury(world, table, member);
    HT_PUSH(&table->kills, ht_handle, handle);
    world->counts.evicted++;
    return true;
}

static bool snapshot(ht_world *world, ht_table *table) {
    if (!ht_apply_changes(world) || !ht_archive_write(world, table)) {
        return false;
    }
    bury_all(world, table);
    world->counts.snapshots++;
    return true;
}

static bool is_full_by_count(const ht_table *table) {
    return table->capacity && ht_roster_count(&table->roster) >= table->capacity;
}

static bool is_full(const ht_table *table, size_t size) {
    return is_full_by_count(table) ||
           (table->capacity_bytes && table->roster.live_bytes + size > table->capacity_bytes);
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
        const size_t place = table->birth_members.count;
        if (place != index) {
            sizes[place] = sizes[index];
            memcpy(seeds + place * seed_bytes, seeds + index * seed_bytes, seed_bytes);
        }
        const uint64_t id = table->next_id - count + index;
        HT_PUSH(&table->birth_members, uint32_t, ht_roster_add(&table->roster, id, sizes[place]));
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
        bury_doomed(world, table);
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
        table->birth_members.count = 0;
        table->spawned_count = 0;
    }
    ht_apply_maintenance(world);
    return true;
}
