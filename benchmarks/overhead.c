/* The share of a pool's tick that is the harness's own: the time inside the timers but outside the
 * backend's calls and the constructor. The clock readings that tell them apart count against the
 * harness too, so this is an upper bound. Prints one share for each stretch of ticks, as JSON. */
#include "allocators/backends/registry.h"
#include "allocators/internal/sizes.h"
#include "base/formats/json.h"
#include "base/os/clock.h"
#include "harness/plan/scenario.h"
#include "workloads/world/commit.h"

#include <stdio.h>

enum { STRETCHES = 10 };

static const ht_backend *pool;
static ht_constructor constructor;
static uint64_t inner_ns;
static uint64_t own_ns;
static uint64_t tick_ns;

#define INNER(call)                                                                                \
    const uint64_t start_ns = ht_now_ns();                                                         \
    call;                                                                                          \
    inner_ns += ht_now_ns() - start_ns

static size_t spawn(void *table, size_t count, const size_t *sizes, ht_handle *handles,
                    void **objects) {
    INNER(count = pool->spawn(table, count, sizes, handles, objects));
    return count;
}

static void kill_objects(void *table, size_t count, const ht_handle *handles) {
    INNER(pool->kill(table, count, handles));
}

static void visit(void *table, ht_visitor visitor, void *context) {
    INNER(pool->visit(table, visitor, context));
}

static void maintain(void *table) {
    INNER(pool->maintain(table));
}

static void write_newborns(size_t count, void *const *objects, const size_t *sizes,
                           const void *seeds) {
    INNER(constructor.write(count, objects, sizes, seeds));
}

/* The lookups' reading cannot be wrapped. Like the update they are one call inside one timer, so
 * the update's overhead is counted for them. */
static void time_phase(void *context, ht_phase phase, void (*work)(void *), void *argument) {
    (void)context;
    inner_ns = 0;
    const uint64_t start_ns = ht_now_ns();
    work(argument);
    const uint64_t ns = ht_now_ns() - start_ns;
    tick_ns += ns;
    own_ns += (ns - inner_ns) * (phase == HT_PHASE_LOOKUP ? 0 : phase == HT_PHASE_UPDATE ? 2 : 1);
}

static bool run(const ht_scenario_source *scenario, ht_world *world) {
    void *state = scenario->workload->open(world, &scenario->settings);
    const size_t stretch = ht_max((scenario->ticks - scenario->warmup) / STRETCHES, 1);
    json_t *shares = json_array();
    constructor = world->tables[0].constructor;
    world->tables[0].constructor.write = write_newborns;
    for (; world->tick <= scenario->ticks; ht_world_advance(world)) {
        scenario->workload->tick(state, world);
        if (!ht_world_commit(world)) {
            return false;
        }
        if (world->tick % stretch == 0) {
            if (world->tick > scenario->warmup) {
                json_array_append_new(shares, json_real((double)own_ns / (double)tick_ns));
            }
            own_ns = 0;
            tick_ns = 0;
        }
    }
    return json_dumpf(shares, stdout, 0) == 0;
}

int main(int count, char **arguments) {
    static ht_world world = {.seed = 1, .meter = time_phase};
    pool = ht_builtin_named("pool")->backend;
    ht_backend timed = *pool;
    timed.spawn = spawn;
    timed.kill = kill_objects;
    timed.visit = visit;
    timed.maintain = maintain;
    const ht_scenario_source *scenario =
        ht_scenario_source_load(count > 1 ? arguments[1] : "heavy-churn", NULL, 0, &world.error);
    if (!scenario ||
        !ht_world_open(&world, &scenario->workload_plan, &(ht_table_host){.backend = &timed}) ||
        !run(scenario, &world)) {
        fprintf(stderr, "%s\n", world.error.text);
        return 1;
    }
    return 0;
}
