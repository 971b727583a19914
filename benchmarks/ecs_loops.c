/* Usage: ecs_loops SCENARIO SEED
 *
 * Times the systems of `ecs` on `dense` in both layouts, and the same ones written by hand. All
 * start from the same entities, must agree after the first tick, and then replace as many in each.
 * They take turns in one process, so that the machine's drift falls on all alike. Prints each one's
 * median tick of each round, as JSON. */
#include "allocators/backends/registry.h"
#include "base/formats/json.h"
#include "base/os/clock.h"
#include "benchmarks/ecs_by_hand.h"
#include "harness/plan/scenario.h"
#include "workloads/churn/population.h"
#include "workloads/world/commit.h"
#include "workloads/world/fields.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

enum { ROUNDS = 31, TICKS = 21 };

typedef struct {
    const char *name;
    const ecs_store *store; /* or else a world */
    const char *layout;
    ht_world *world;
    const ht_workload *workload;
    ht_population *population;
} subject;

static subject subjects[] = {
    {.name = "columns", .layout = "layout=columns"}, {.name = "rows", .layout = "layout=rows"},
    {.name = "structs", .store = &ecs_structs},      {.name = "arrays", .store = &ecs_arrays},
    {.name = "views", .store = &ecs_views},          {.name = "groups", .store = &ecs_groups}};
static uint64_t update_ns;

static void need(bool is_done, const char *cause) {
    if (!is_done) {
        fprintf(stderr, "%s\n", cause);
        exit(1);
    }
}

static void time_phase(void *context, ht_phase phase, void (*work)(void *), void *argument) {
    (void)context;
    const uint64_t start_ns = ht_now_ns();
    work(argument);
    update_ns += phase == HT_PHASE_UPDATE ? ht_now_ns() - start_ns : 0;
}

static void finish_tick(const subject *self) {
    need(ht_world_commit(self->world), self->world->error.text);
    ht_world_advance(self->world);
}

static void open_world(subject *self, const char *source, uint64_t seed) {
    ht_world *world = self->world = ht_scratch_take(sizeof *world);
    world->seed = seed;
    world->meter = time_phase;
    const ht_scenario_source *scenario = ht_scenario_source_load(
        source, &(ht_override){self->layout, self->layout}, 1, &world->error);
    need(scenario && ht_world_open(world, &scenario->workload_plan,
                                   &(ht_table_host){.backend = ht_builtin_named("dense")->backend}),
         world->error.text);
    need(world->tables->plan->max_size == ECS_ROW_BYTES, "the scenario's fields have changed");
    self->workload = scenario->workload;
    self->population = self->workload->open(world, &scenario->settings);
    self->workload->tick(self->population, world);
    finish_tick(self);
}

/* Returns the sum of all the entities' words, and adds them to the stores if asked. */
static uint32_t read_entities(const ht_table *table, bool fills_stores) {
    uint32_t sum = 0;
    for (uint64_t id = 0; id < ht_index_count(&table->object_index); id++) {
        uint32_t row[ECS_ROW_BYTES / sizeof(uint32_t)];
        ht_table_gather(table, 1, &(ht_handle){ht_table_handle(table, id)}, row);
        for (size_t word = 0; word < HT_LENGTH(row); word++) {
            sum += row[word];
        }
        for (size_t index = 0; fills_stores && index < HT_LENGTH(subjects); index++) {
            if (subjects[index].store && subjects[index].store->add) {
                subjects[index].store->add(row);
            }
        }
    }
    return sum;
}

static void prove_same_work(const subject *columns) {
    read_entities(columns->world->tables, true);
    columns->workload->tick(columns->population, columns->world);
    const ht_list *systems = &columns->population->systems;
    const uint32_t total = ((const ht_system *)systems->items)[systems->count - 1].total;
    const uint32_t sum = read_entities(columns->world->tables, false);
    finish_tick(columns);
    for (size_t index = 0; index < HT_LENGTH(subjects); index++) {
        const ecs_store *store = subjects[index].store;
        need(!store || !store->add || (store->update() == total && store->sum() == sum),
             "the systems written by hand no longer do what the scenario's do");
    }
}

static uint64_t take_tick(const subject *self, ht_random *random) {
    static const unsigned char newborn[ECS_ROW_BYTES];
    const ht_population *rates = subjects->population;
    update_ns = 0;
    if (!self->store) {
        self->workload->tick(self->population, self->world);
        finish_tick(self);
        return update_ns;
    }
    const uint64_t start_ns = ht_now_ns();
    self->store->update();
    update_ns = ht_now_ns() - start_ns;
    for (size_t death = 0; death < rates->births; death++) {
        self->store->remove(ht_random_below(random, rates->founders - death));
    }
    for (size_t birth = 0; birth < rates->births; birth++) {
        self->store->add(newborn);
    }
    return update_ns;
}

static int by_time(const void *left, const void *right) {
    return (*(const uint64_t *)left > *(const uint64_t *)right) -
           (*(const uint64_t *)left < *(const uint64_t *)right);
}

static json_t *take_round(const subject *self, ht_random *random) {
    uint64_t ns[TICKS];
    for (size_t tick = 0; tick < TICKS; tick++) {
        ns[tick] = take_tick(self, random);
    }
    qsort(ns, TICKS, sizeof *ns, by_time);
    return json_integer((json_int_t)ns[TICKS / 2]);
}

int main(int count, char **arguments) {
    need(count == 3, "Usage: ecs_loops SCENARIO SEED");
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    const uint64_t seed = strtoull(arguments[2], NULL, 10);
    const size_t subject_count = HT_LENGTH(subjects) - (ecs_views.add ? 0 : 2);
    ht_random random = ht_random_for(seed, 0, 0);
    json_t *times = json_object();
    open_world(&subjects[0], arguments[1], seed);
    open_world(&subjects[1], arguments[1], seed);
    prove_same_work(subjects);
    for (size_t index = 0; index < subject_count; index++) {
        json_object_set_new(times, subjects[index].name, json_array());
    }
    for (size_t turn = 0; turn < ROUNDS * subject_count; turn++) {
        const subject *next = &subjects[(turn + turn / subject_count) % subject_count];
        json_array_append_new(json_object_get(times, next->name), take_round(next, &random));
    }
    return json_dumpf(times, stdout, 0) != 0;
}
