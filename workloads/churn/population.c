/* Births and deaths at stated rates, in one table. */
#include "allocators/sizes.h"
#include "base/distribution.h"
#include "workloads/churn/expiry_queue.h"
#include "workloads/workload.h"
#include "workloads/world/systems.h"

enum { VICTIMS_RANDOM, VICTIMS_OLDEST, VICTIMS_NEWEST, VICTIMS_LIFETIMES };
#define VICTIMS_WORDS "random|oldest|newest|lifetimes"

/* Stands for the entity in the random stream that picks the held handles. */
#define LOOKUP_STREAM (UINT64_MAX - 1)

static const ht_option options[] = {
    {"live", HT_OPTION_COUNT, "10000", 0, HT_MAX_POPULATION, NULL, "founders, born in tick 0"},
    {"size", HT_OPTION_SIZES, "32", 0, 0, NULL,
     "32, or uniform 100 150, or lognormal 32 4KiB mean 256, or 90% 32, 10% 1KiB"},
    {"alignment", HT_OPTION_BYTES, "8", 1, 4096, NULL, "of every object; a power of two"},
    {"births", HT_OPTION_COUNT, "100", 0, HT_MAX_POPULATION, NULL, "each tick"},
    {"deaths", HT_OPTION_COUNT, "100", 0, HT_MAX_POPULATION, NULL, "each tick"},
    {"victims", HT_OPTION_CHOICE, "random", 0, 0, VICTIMS_WORDS,
     "who dies; with lifetimes, those whose time is most nearly up"},
    {"lifetimes", HT_OPTION_COUNT_MIX, "100", 0, 0, NULL,
     "in ticks, such as 90% 10, 10% 900; each varies by half either way"},
    {"lookups", HT_OPTION_COUNT, "1000", 0, HT_MAX_POPULATION, NULL,
     "held handles resolved each tick"},
    {"stale", HT_OPTION_SHARE, "10%", 0, HT_SHARE_WHOLE, NULL,
     "the share of those whose objects have died"},
    {"update", HT_OPTION_CHOICE, "yes", 0, 0, "no|yes", "whether each tick visits every object"},
    {0},
};

static const ht_option phase_options[] = {
    {"at", HT_OPTION_COUNT, NULL, 1, HT_MAX_TICKS, NULL, "the tick in which it begins"},
    {"kill", HT_OPTION_SHARE, NULL, 0, HT_SHARE_WHOLE, NULL,
     "the share that dies at random in that tick, in place of its usual deaths"},
    {"size", HT_OPTION_SIZES, NULL, 0, 0, NULL, "from then on"},
    {"births", HT_OPTION_COUNT, NULL, 0, HT_MAX_POPULATION, NULL, "from then on"},
    {"deaths", HT_OPTION_COUNT, NULL, 0, HT_MAX_POPULATION, NULL, "from then on"},
    {"victims", HT_OPTION_CHOICE, NULL, 0, 0, VICTIMS_WORDS, "from then on"},
    {"lifetimes", HT_OPTION_COUNT_MIX, NULL, 0, 0, NULL, "from then on"},
    {0},
};

/* How every object starts. Filler follows. */
typedef struct {
    uint32_t id;
    uint32_t state;
} head;

typedef struct {
    const ht_settings *scenario;
    ht_table *table;
    bool has_heads; /* false if some objects are too small, and then only first bytes are used */
    bool updates;
    size_t lookups;
    size_t stale_lookups;
    ht_list phases; /* ht_keyed: tick and section, in order */
    size_t next_phase;

    ht_sizes sizes;
    ht_mix lifetimes;
    size_t births;
    size_t deaths;
    int64_t victims;
    bool tracks_expiry;
    ht_list expiry_queue;

    ht_list held;
    uint64_t visited;
    uint64_t read_sum;
    uint64_t null_count;
} churn;

/* ---- Before the run ---- */

static bool uses_lifetimes(const ht_settings *scenario) {
    size_t section = HT_TOP;
    do {
        if (ht_setting_number(scenario, section, "victims") == VICTIMS_LIFETIMES) {
            return true;
        }
    } while ((section = ht_section_next(scenario, "phase", section)) != HT_TOP);
    return false;
}

static bool declare_phase(const ht_settings *scenario, size_t section,
                          ht_workload_plan *workload_plan, ht_error *error) {
    const size_t tick = ht_setting_size(scenario, section, "at");
    if (!ht_check_tick(scenario, section, "at", error)) {
        return false;
    }
    for (size_t other = HT_TOP; (other = ht_section_next(scenario, "phase", other)) != section;) {
        if (ht_setting_size(scenario, other, "at") == tick) {
            return HT_FAIL_AT(scenario, section, "at", error,
                              "at: [phase %s] begins in tick %zu too",
                              ht_section_name(scenario, other), tick);
        }
    }
    if (tick <= ht_setting_size(scenario, HT_TOP, "ticks")) {
        ht_plan_add_mark(workload_plan, tick,
                         ht_str96_format("%s", ht_section_name(scenario, section)));
    }
    return true;
}

static bool declare(const ht_settings *scenario, ht_workload_plan *workload_plan, ht_error *error) {
    const size_t alignment = ht_setting_size(scenario, HT_TOP, "alignment");
    if (!ht_check_alignment(scenario, error)) {
        return false;
    }
    ht_table_plan *table = ht_plan_add_table(workload_plan, "entities", 0, alignment);
    table->min_size = SIZE_MAX;
    size_t section = HT_TOP;
    do {
        const ht_setting *lifetimes = ht_setting_find(scenario, section, "lifetimes");
        ht_sizes sizes;
        if (section != HT_TOP && !declare_phase(scenario, section, workload_plan, error)) {
            return false;
        }
        if (lifetimes && !lifetimes->is_preset && !uses_lifetimes(scenario) &&
            ht_setting_find(scenario, HT_TOP, "victims")->is_preset) {
            return HT_FAIL_AT(scenario, section, "lifetimes", error,
                              "lifetimes has no effect without \"victims = lifetimes\"");
        }
        if (ht_sizes_parse(ht_setting_text(scenario, section, "size"), &sizes, error)) {
            table->min_size = ht_min(table->min_size, (size_t)sizes.min);
            table->max_size = ht_max(table->max_size, (size_t)sizes.max);
        }
    } while ((section = ht_section_next(scenario, "phase", section)) != HT_TOP);
    return true;
}

/* ---- Timed ---- */

static void write_newborns(size_t count, void *const *objects, const size_t *sizes,
                           const void *seeds) {
    const head *heads = seeds;
    for (size_t index = 0; index < count; index++) {
        unsigned char *object = objects[index];
        ht_prefetch_newborn(objects, index, count);
        if (sizes[index] < sizeof(head)) {
            ht_fill(object, sizes[index], heads[index].id);
        } else {
            memcpy(object, &heads[index], sizeof(head));
            ht_fill(object + sizeof(head), sizes[index] - sizeof(head), heads[index].id);
        }
    }
}

static inline void update_head(void *object, void *visited) {
    head row;
    memcpy(&row, object, sizeof row);
    row.state = row.state * 5 + row.id;
    memcpy((char *)object + offsetof(head, state), &row.state, sizeof row.state);
    ++*(uint64_t *)visited;
}

static inline void update_byte(void *object, void *visited) {
    ++*(unsigned char *)object;
    ++*(uint64_t *)visited;
}

static void update_span(const ht_span *span, void *context) {
    churn *state = context;
    uint64_t visited = 0;
    if (state->has_heads) {
        ht_span_each(span, update_head, &visited);
    } else {
        ht_span_each(span, update_byte, &visited);
    }
    state->visited += visited;
}

static void update(void *context) {
    churn *state = context;
    state->table->instance.calls->visit(state->table->instance.table, update_span, state);
}

typedef struct {
    bool has_heads;
    uint64_t sum;
    uint64_t null_count;
} reading;

static inline void read_held(size_t position, void *object, void *context) {
    reading *found = context;
    uint64_t word = 0;
    if (object && found->has_heads) {
        memcpy(&word, object, sizeof word);
    } else if (object) {
        word = *(const unsigned char *)object;
    }
    found->sum += word ^ position;
    found->null_count += !object;
}

static void look_up(void *context) {
    churn *state = context;
    reading found = {.has_heads = state->has_heads};
    ht_look_up(state->table, state->held.count, state->held.items, read_held, &found);
    state->read_sum = found.sum;
    state->null_count = found.null_count;
}

/* ---- Deciding, outside the timers ---- */

static void take_rules(churn *state, size_t section) {
    const ht_settings *scenario = state->scenario;
    ht_error checked_before;
    if (ht_setting_find(scenario, section, "size")) {
        ht_sizes_parse(ht_setting_text(scenario, section, "size"), &state->sizes, &checked_before);
    }
    if (ht_setting_find(scenario, section, "lifetimes")) {
        ht_mix_parse(ht_setting_text(scenario, section, "lifetimes"), HT_OPTION_COUNT,
                     &state->lifetimes, &checked_before);
    }
    if (ht_setting_find(scenario, section, "births")) {
        state->births = ht_setting_size(scenario, section, "births");
    }
    if (ht_setting_find(scenario, section, "deaths")) {
        state->deaths = ht_setting_size(scenario, section, "deaths");
    }
    if (ht_setting_find(scenario, section, "victims")) {
        state->victims = ht_setting_number(scenario, section, "victims");
    }
}

static void *open_churn(ht_world *world, const ht_settings *scenario) {
    churn *state = ht_scratch_take(sizeof *state);
    state->scenario = scenario;
    state->table = &world->tables[0];
    state->table->constructor = (ht_constructor){sizeof(head), write_newborns, NULL};
    state->has_heads = state->table->plan->min_size >= sizeof(head);
    state->updates = ht_setting_number(scenario, HT_TOP, "update");
    state->lookups = ht_setting_size(scenario, HT_TOP, "lookups");
    state->stale_lookups =
        state->lookups * ht_setting_size(scenario, HT_TOP, "stale") / HT_SHARE_WHOLE;
    state->tracks_expiry = uses_lifetimes(scenario);
    for (size_t phase = HT_TOP; (phase = ht_section_next(scenario, "phase", phase)) != HT_TOP;) {
        HT_PUSH(&state->phases, ht_keyed,
                ((ht_keyed){ht_setting_size(scenario, phase, "at"), phase}));
    }
    ht_list_sort(&state->phases, &world->spare);
    take_rules(state, HT_TOP);
    return state;
}

static uint64_t vary_by_half(uint64_t mean, ht_random *random) {
    return mean - mean / 2 + ht_random_below(random, mean / 2 * 2 + 1);
}

/* What is left of a life picked from the steady state, where each kind is as common as its share of
 * the births times its length. */
static uint64_t draw_remaining_life(const ht_mix *lifetimes, ht_random *random) {
    int64_t weight = 0;
    for (size_t kind = 0; kind < lifetimes->count; kind++) {
        weight += lifetimes->shares[kind] * lifetimes->values[kind];
    }
    weight = (int64_t)ht_random_below(random, (uint64_t)weight);
    size_t kind = 0;
    for (; weight >= lifetimes->shares[kind] * lifetimes->values[kind]; kind++) {
        weight -= lifetimes->shares[kind] * lifetimes->values[kind];
    }
    const uint64_t mean = (uint64_t)lifetimes->values[kind];
    uint64_t age = 0;
    uint64_t life = 0;
    while (age >= life) {
        life = vary_by_half(mean, random);
        age = ht_random_below(random, mean + mean / 2);
    }
    return life - age;
}

static void queue_births(churn *state, const ht_world *world, size_t count) {
    for (size_t index = 0; index < count; index++) {
        const uint64_t id = state->table->next_id;
        ht_random random = ht_random_for(world->seed, id, world->tick);
        head *seed = ht_table_birth(state->table, ht_sizes_draw(&state->sizes, &random));
        *seed = (head){(uint32_t)id, (uint32_t)ht_random_next(&random)};
        if (state->tracks_expiry) {
            const uint64_t life =
                world->tick
                    ? vary_by_half((uint64_t)ht_mix_draw(&state->lifetimes, &random), &random)
                    : draw_remaining_life(&state->lifetimes, &random);
            ht_expiry_add(&state->expiry_queue, world->tick + life, id);
        }
    }
}

static void queue_deaths(churn *state, ht_world *world) {
    static const ht_victim victims[] = {HT_RANDOM, HT_OLDEST, HT_NEWEST};
    if (state->victims != VICTIMS_LIFETIMES) {
        ht_table_queue_deaths(world, state->table, victims[state->victims], state->deaths);
        return;
    }
    for (size_t dying = 0; dying < state->deaths && state->expiry_queue.count;) {
        dying += ht_table_queue_death(state->table, ht_expiry_take(&state->expiry_queue));
    }
}

/* The stale handles are scattered among the live ones, as they would be in a game. */
static void choose_held(churn *state, const ht_world *world) {
    ht_object_index *object_index = &state->table->object_index;
    ht_random random = ht_random_for(world->seed, LOOKUP_STREAM, world->tick);
    size_t stale_left = state->table->stale_handles.count ? state->stale_lookups : 0;
    state->held.count = 0;
    for (size_t left = state->lookups; left > 0; left--) {
        if (ht_random_below(&random, left) < stale_left) {
            HT_PUSH(&state->held, ht_handle, ht_table_stale_handle(state->table, &random));
            stale_left--;
        } else if (ht_index_count(object_index)) {
            const uint32_t entry =
                ht_index_at(object_index, ht_random_below(&random, ht_index_count(object_index)));
            HT_PUSH(&state->held, ht_handle, ht_index_info(object_index, entry)->handle);
            ht_index_touch(object_index, entry);
        }
    }
}

static void run_systems(churn *state, ht_world *world) {
    choose_held(state, world);
    if (state->updates) {
        ht_world_timed(world, HT_PHASE_UPDATE, update, state);
        ht_world_observe(world, state->visited);
    }
    if (state->held.count) {
        ht_world_timed(world, HT_PHASE_LOOKUP, look_up, state);
        ht_world_observe(world, state->read_sum);
        world->counts.stale_lookups += state->null_count;
    }
}

static void tick(void *context, ht_world *world) {
    churn *state = context;
    if (world->tick == 0) {
        queue_births(state, world, ht_setting_size(state->scenario, HT_TOP, "live"));
        return;
    }
    run_systems(state, world);
    const ht_keyed *phases = state->phases.items;
    size_t killed_share = 0;
    if (state->next_phase < state->phases.count && phases[state->next_phase].key == world->tick) {
        const size_t section = phases[state->next_phase++].value;
        killed_share = ht_setting_size(state->scenario, section, "kill");
        take_rules(state, section);
    }
    if (killed_share) {
        ht_table_queue_deaths(world, state->table, HT_RANDOM,
                              ht_index_count(&state->table->object_index) * killed_share /
                                  HT_SHARE_WHOLE);
    } else {
        queue_deaths(state, world);
    }
    queue_births(state, world, state->births);
}

const ht_workload ht_churn_workload = {
    .name = "churn",
    .summary = "births and deaths at stated rates, in the table \"entities\"",
    .options = options,
    .sections = {{"phase", phase_options, "changes the rules from a tick on"}},
    .declare = declare,
    .open = open_churn,
    .tick = tick,
};
