/* A steady stream of small events into three logs, with questions about the past. */
#include "workloads/event_log.h"
#include "workloads/workload.h"

static const ht_option options[] = {
    {"events", HT_OPTION_COUNT, "500", 0, HT_MAX_POPULATION, NULL,
     "each tick; three in five go to eaten, one to born and one to dead"},
    {"queries", HT_OPTION_COUNT, "20", 0, HT_MAX_POPULATION, NULL,
     "earlier events asked for each tick"},
    {0},
};

typedef struct {
    ht_event_logs history;
    size_t events;
    size_t queries;
    uint64_t event_count;
} event_stream;

static bool declare(const ht_settings *scenario, ht_workload_plan *workload_plan, ht_error *error) {
    (void)scenario;
    (void)error;
    ht_event_logs_declare(workload_plan);
    return true;
}

static void *open_log(ht_world *world, const ht_settings *scenario) {
    event_stream *state = ht_scratch_take(sizeof *state);
    ht_event_logs_open(&state->history, world->tables);
    state->events = ht_setting_size(scenario, HT_TOP, "events");
    state->queries = ht_setting_size(scenario, HT_TOP, "queries");
    return state;
}

static void tick(void *context, ht_world *world) {
    static const ht_log_kind kinds[] = {HT_LOG_EATEN, HT_LOG_BORN, HT_LOG_EATEN, HT_LOG_DEAD,
                                        HT_LOG_EATEN};
    event_stream *state = context;
    ht_event_logs_ask(&state->history, world, state->queries);
    if (world->tick == 0 || ht_is_playing(&world->schedule)) {
        return;
    }
    for (size_t index = 0; index < state->events; index++) {
        ht_random random = ht_random_for(world->seed, state->event_count, world->tick);
        const uint64_t bits = ht_random_next(&random);
        ht_event_logs_add(
            &state->history, kinds[state->event_count++ % HT_LENGTH(kinds)],
            (ht_event){(uint32_t)world->tick, (uint32_t)bits >> 12, (int32_t)(bits >> 54)});
    }
}

const ht_workload ht_log_workload = {
    .name = "log",
    .summary = "12-byte events into the tables \"eaten\", \"born\" and \"dead\"",
    .options = options,
    .declare = declare,
    .open = open_log,
    .tick = tick,
    .can_be_scheduled = true,
};
