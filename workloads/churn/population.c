#include "workloads/churn/population.h"

#include "allocators/internal/sizes.h"
#include "workloads/churn/expiry_queue.h"
#include "workloads/world/systems.h"

/* Stands for the entity in the random stream that picks the held handles. */
#define LOOKUP_STREAM (UINT64_MAX - 1)

/* Marks a held handle that is chosen by its place among the stale ones, and not by its entry. */
#define STALE 0x80000000U

/* How every object starts. Filler follows. */
typedef struct {
    uint32_t id;
    uint32_t state;
} head;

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

static void write_mixed_newborns(size_t count, void *const *objects, const size_t *sizes,
                                 const void *seeds) {
    const head *heads = seeds;
    for (size_t index = 0; index < count; index++) {
        ht_prefetch_newborn(objects, index, count);
        ht_fill_mixed(objects[index], sizes[index], heads[index].id);
        if (sizes[index] >= sizeof(head)) {
            memcpy(objects[index], &heads[index], sizeof(head));
        }
    }
}

/* The bytes that `write_newborns` puts at this place in a row. */
HT_INLINE void write_each_field(size_t count, void *const *places, size_t offset, size_t size,
                                const head *heads) {
    const size_t head_words =
        offset < sizeof(head) ? ht_min(sizeof(head) - offset, size) / HT_WORD_BYTES : 0;
    for (size_t index = 0; index < count; index++) {
        unsigned char *place = places[index];
        ht_prefetch_newborn(places, index, count);
        ht_fill(place, size, heads[index].id);
        if (head_words == 2) {
            memcpy(place, &heads[index], sizeof(head));
        } else if (head_words) {
            memcpy(place, offset ? &heads[index].state : &heads[index].id, HT_WORD_BYTES);
        }
    }
}

static void write_field(size_t count, void *const *places, size_t offset, size_t bytes,
                        const void *seeds) {
    HT_WITH_CONSTANT_SIZE(size, bytes, write_each_field(count, places, offset, size, seeds))
}

/* A row too short for a head is all filler. */
static void write_short_field(size_t count, void *const *places, size_t offset, size_t bytes,
                              const void *seeds) {
    write_field(count, places, offset + sizeof(head), bytes, seeds);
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
    ht_population *state = context;
    uint64_t visited = 0;
    if (state->has_heads) {
        ht_span_each(span, update_head, &visited);
    } else {
        ht_span_each(span, update_byte, &visited);
    }
    state->visited += visited;
}

static void update(void *context) {
    ht_population *state = context;
    ht_table_visit(state->table, update_span, state);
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
    ht_population *state = context;
    reading found = {.has_heads = state->has_heads};
    ht_look_up(state->table, state->held.count, state->held.items, read_held, &found);
    state->read_sum = found.sum;
    state->null_count = found.null_count;
}

/* ---- Deciding, outside the timers ---- */

static void take_rules(ht_population *state, const ht_world *world, ht_churn_keys keys) {
    ht_error checked_before;
    /* Fitting a distribution takes milliseconds, and a schedule has every size in it. */
    if (ht_churn_key(keys, "size") && !ht_is_playing(&world->schedule)) {
        ht_sizes_parse(ht_churn_text(keys, "size"), &state->sizes, &checked_before);
    }
    if (ht_churn_key(keys, "lifetimes")) {
        ht_mix_parse(ht_churn_text(keys, "lifetimes"), HT_OPTION_COUNT, &state->lifetimes,
                     &checked_before);
    }
    state->births = ht_churn_number(keys, "births", state->births);
    state->deaths = ht_churn_number(keys, "deaths", state->deaths);
    state->victims = ht_churn_number(keys, "victims", state->victims);
}

static size_t mean_of(const ht_mix *mix) {
    int64_t sum = 0;
    for (size_t kind = 0; kind < mix->count; kind++) {
        sum += mix->shares[kind] * mix->values[kind];
    }
    return (size_t)((sum + HT_SHARE_WHOLE / 2) / HT_SHARE_WHOLE);
}

/* The update and the lookups keep to the first field, so they are the same in either layout. */
static void take_fields(ht_population *state, const ht_world *world, size_t index) {
    const ht_table_plan *plan = state->table->plan;
    ht_error checked_before;
    state->has_heads = plan->field_sizes[0] >= sizeof(head);
    state->table->write_field = plan->max_size < sizeof(head) ? write_short_field : write_field;
    ht_sizes_parse(ht_str96_format("%zu", plan->max_size).text, &state->sizes, &checked_before);
    for (size_t section = HT_TOP;
         (section = ht_section_next(state->scenario, "system", section)) != HT_TOP;) {
        ht_system_plan system;
        ht_plan_system(state->scenario, world->workload_plan, section, &system, &checked_before);
        if (system.table == index) {
            HT_PUSH(&state->systems, ht_system, ht_system_make(state->table, &system));
        }
    }
}

/* Where a table says nothing else, it is in a steady state. */
void ht_population_open(ht_population *state, ht_world *world, const ht_settings *scenario,
                        size_t index) {
    const ht_churn_keys keys = ht_churn_keys_of(scenario, world->tables[index].plan->name);
    ht_error checked_before;
    state->scenario = scenario;
    state->table = &world->tables[index];
    state->stream = (uint64_t)index << 48;
    state->table->constructor = (ht_constructor){
        sizeof(head),
        state->table->plan->min_size == state->table->plan->max_size ? write_newborns
                                                                     : write_mixed_newborns,
        NULL};
    state->has_heads = state->table->plan->min_size >= sizeof(head);
    ht_sizes_parse(HT_CHURN_SIZE, &state->sizes, &checked_before);
    ht_mix_parse(HT_CHURN_LIFETIMES, HT_OPTION_COUNT, &state->lifetimes, &checked_before);
    state->deaths = ht_churn_number(keys, "births", 0);
    state->victims = ht_churn_victims(keys);
    take_rules(state, world, keys);
    state->tracks_expiry = ht_churn_uses_lifetimes(scenario, world->workload_plan, index);
    state->founders = ht_churn_number(
        keys, "live",
        state->tracks_expiry ? ht_min(state->births * mean_of(&state->lifetimes), HT_MAX_POPULATION)
                             : 0);
    if (state->table->plan->field_count) {
        take_fields(state, world, index);
    }
    const ht_setting *update_key = ht_churn_key(keys, "update");
    state->updates = state->systems.count
                         ? update_key && !update_key->is_preset && update_key->number
                         : ht_churn_number(keys, "update",
                                           state->founders || state->victims != HT_VICTIMS_EXPIRED);
    state->table->is_visited = state->updates || state->systems.count;
    state->lookups = ht_churn_number(keys, "lookups", 0);
    state->stale_lookups =
        state->lookups * ht_churn_number(keys, "stale", HT_SHARE_WHOLE / 10) / HT_SHARE_WHOLE;
    for (size_t phase = HT_TOP; (phase = ht_section_next(scenario, "phase", phase)) != HT_TOP;) {
        if (ht_churn_table_of_phase(scenario, world->workload_plan, phase) == index) {
            HT_PUSH(&state->phases, ht_keyed,
                    ((ht_keyed){ht_setting_size(scenario, phase, "at"), phase}));
        }
    }
    ht_list_sort(&state->phases, &world->spare);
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
    if (!weight) {
        return 0;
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

static void queue_births(ht_population *state, const ht_world *world, size_t count) {
    for (size_t index = 0; index < count; index++) {
        const uint64_t id = state->table->next_id;
        ht_random random = ht_random_for(world->seed, state->stream + id, world->tick);
        head *seed = ht_table_birth(state->table, ht_sizes_draw(&state->sizes, &random));
        *seed = (head){(uint32_t)id, (uint32_t)ht_random_next(&random)};
        if (state->tracks_expiry) {
            const uint64_t life =
                world->tick
                    ? vary_by_half((uint64_t)ht_mix_draw(&state->lifetimes, &random), &random)
                    : draw_remaining_life(&state->lifetimes, &random);
            if (life) {
                ht_expiry_add(&state->expiry_queue, world->tick + life, id);
            } else {
                ht_table_make_transient(state->table);
            }
        }
    }
}

static void queue_deaths(ht_population *state, ht_world *world) {
    static const ht_victim victims[] = {HT_RANDOM, HT_OLDEST, HT_NEWEST};
    if (state->victims == HT_VICTIMS_EXPIRED) {
        while (state->expiry_queue.count &&
               ((const ht_keyed *)state->expiry_queue.items)->key <= world->tick) {
            ht_table_queue_death(state->table, ht_expiry_take(&state->expiry_queue));
        }
        return;
    }
    if (state->victims != HT_VICTIMS_LIFETIMES) {
        ht_table_queue_deaths(world, state->table, victims[state->victims], state->deaths);
        return;
    }
    for (size_t dying = 0; dying < state->deaths && state->expiry_queue.count;) {
        dying += ht_table_queue_death(state->table, ht_expiry_take(&state->expiry_queue));
    }
}

/* The stale handles are scattered among the live ones, as they would be in a game. */
static void choose_held(ht_population *state, const ht_world *world) {
    ht_object_index *object_index = &state->table->object_index;
    const size_t stale_count = state->table->stale_handles.count;
    ht_random random = ht_random_for(world->seed, LOOKUP_STREAM - state->stream, world->tick);
    size_t stale_left = stale_count ? state->stale_lookups : 0;
    state->chosen.count = 0;
    for (size_t left = state->lookups; left > 0; left--) {
        if (ht_random_below(&random, left) < stale_left) {
            HT_PUSH(&state->chosen, uint32_t,
                    STALE | (uint32_t)ht_random_below(&random, stale_count));
            stale_left--;
        } else if (ht_index_count(object_index)) {
            const uint32_t entry =
                ht_index_at(object_index, ht_random_below(&random, ht_index_count(object_index)));
            HT_PUSH(&state->chosen, uint32_t, entry);
            ht_index_touch(object_index, entry);
        }
    }
}

static void take_held(ht_population *state, ht_world *world) {
    if (!ht_is_playing(&world->schedule)) {
        choose_held(state, world);
    }
    ht_schedule_list(&world->schedule, &state->chosen, sizeof(uint32_t));
    const ht_table *table = state->table;
    const uint32_t *chosen = state->chosen.items;
    state->held.count = state->chosen.count;
    ht_handle *held = ht_list_reserve(&state->held, state->held.count * sizeof *held);
    for (size_t index = 0; index < state->held.count; index++) {
        held[index] =
            *(chosen[index] & STALE
                  ? (const ht_handle *)table->stale_handles.items + (chosen[index] - STALE)
                  : &ht_index_info(&table->object_index, chosen[index])->handle);
    }
}

static void run_systems(ht_population *state, ht_world *world) {
    take_held(state, world);
    ht_system *systems = state->systems.items;
    for (size_t index = 0; index < state->systems.count; index++) {
        ht_world_timed(world, HT_PHASE_UPDATE, ht_system_run, &systems[index]);
        ht_world_observe(world, systems[index].total);
    }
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

void ht_population_tick(ht_population *state, ht_world *world) {
    if (world->tick > 0) {
        run_systems(state, world);
    }
    if (ht_is_playing(&world->schedule)) {
        return;
    }
    if (world->tick == 0) {
        queue_births(state, world, state->founders);
        return;
    }
    const ht_keyed *phases = state->phases.items;
    size_t killed_share = 0;
    if (state->next_phase < state->phases.count && phases[state->next_phase].key == world->tick) {
        const size_t section = phases[state->next_phase++].value;
        killed_share = ht_setting_size(state->scenario, section, "kill");
        take_rules(state, world, (ht_churn_keys){state->scenario, section, false});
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
