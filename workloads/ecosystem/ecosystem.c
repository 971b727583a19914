/* Creatures move, burn energy, eat, split in two when rich and starve at zero. Who is born and who
 * dies follows from the state that the backend stores. Food comes in seasons. */
#include "allocators/internal/sizes.h"
#include "workloads/ecosystem/creature.h"
#include "workloads/event_log.h"
#include "workloads/workload.h"
#include "workloads/world/systems.h"

enum { CREATURES, FOOD, PENDING_EVENT, FIRST_LOG };

enum {
    /* The food that falls in a tick, on average, for each thousand creatures that it should keep.
     */
    FOOD_PER_THOUSAND = 70,
    LOG_CAPACITY = 50000,
    NO_PARENT = -1
};

#define FOOD_STREAM (UINT64_MAX - 1)

static const ht_option options[] = {
    {"live", HT_OPTION_COUNT, "20000", 10, 20000000, NULL,
     "founders, and the population that the food keeps on average"},
    {"season", HT_OPTION_COUNT, "500", 2, HT_MAX_TICKS, NULL,
     "ticks from one glut of food to the next"},
    {"swing", HT_OPTION_SHARE, "60%", 0, HT_SHARE_WHOLE, NULL,
     "how far the food supply rises above its mean, and falls below it"},
    {"queries", HT_OPTION_COUNT, "20", 0, HT_MAX_POPULATION, NULL,
     "earlier events asked for each tick"},
    {0},
};

typedef struct {
    ht_table *tables;
    ht_habitat habitat;
    ht_event_logs history;
    size_t mean_population;
    size_t season;
    size_t swing;
    size_t queries;
    uint64_t food_owed;   /* in millionths of an item */
    ht_list sown;         /* ht_keyed: the id and cell of last tick's new food */
    uint64_t *id_in_cell; /* plus one; 0 for none */
    ht_list order;        /* ht_keyed: creature id and place in one of the habitat's lists */
} ecosystem;

static bool declare(const ht_settings *scenario, ht_workload_plan *workload_plan, ht_error *error) {
    (void)error;
    const size_t live = ht_setting_size(scenario, HT_TOP, "live");
    ht_table_plan *creatures =
        ht_plan_add_table(workload_plan, "creatures", sizeof(ht_creature), 8);
    creatures->handle_bytes = sizeof(ht_handle);
    ht_plan_set_fields(creatures, HT_CREATURE_FIELDS, ht_creature_field_sizes);

    ht_table_plan *food = ht_plan_add_table(workload_plan, "food", sizeof(ht_food), 4);
    food->capacity = live / 2;
    food->on_full = HT_EVICT;

    ht_table_plan *pending = ht_plan_add_table(workload_plan, "pending_event", sizeof(ht_meal), 8);
    pending->handle_bytes = sizeof(ht_handle);
    pending->capacity = 8 + live / 18;
    pending->on_full = HT_DROP;

    ht_table_plan *logs = ht_event_logs_declare(workload_plan);
    for (size_t kind = 0; kind < HT_LOG_COUNT; kind++) {
        logs[kind].capacity = LOG_CAPACITY;
        logs[kind].on_full = HT_SNAPSHOT;
    }
    return true;
}

HT_DEFINE_COPIER(write_creatures, ht_creature)
HT_DEFINE_COPIER(write_food, ht_food)
HT_DEFINE_COPIER(write_meals, ht_meal)

static void *open_ecosystem(ht_world *world, const ht_settings *scenario) {
    ecosystem *state = ht_scratch_take(sizeof *state);
    ht_table *tables = world->tables;
    state->tables = tables;
    state->mean_population = ht_setting_size(scenario, HT_TOP, "live");
    state->season = ht_setting_size(scenario, HT_TOP, "season");
    state->swing = ht_setting_size(scenario, HT_TOP, "swing");
    state->queries = ht_setting_size(scenario, HT_TOP, "queries");
    tables[CREATURES].constructor = (ht_constructor){sizeof(ht_creature), write_creatures, NULL};
    tables[FOOD].constructor = (ht_constructor){sizeof(ht_food), write_food, NULL};
    tables[PENDING_EVENT].constructor = (ht_constructor){sizeof(ht_meal), write_meals, NULL};
    ht_event_logs_open(&state->history, &tables[FIRST_LOG]);

    size_t side = 1;
    while (side * side < state->mean_population) {
        side++;
    }
    state->id_in_cell = ht_scratch_take(side * side * sizeof(uint64_t));
    state->habitat = (ht_habitat){.creatures = &tables[CREATURES],
                                  .food = &tables[FOOD],
                                  .meals = &tables[PENDING_EVENT],
                                  .seed = world->seed,
                                  .side = (uint32_t)side,
                                  .food_in_cell = ht_scratch_take(side * side * sizeof(ht_handle))};
    return state;
}

/* Objects hold the low half of an id. Nothing outlives four billion later births. */
static uint64_t whole_id(const ht_table *table, uint32_t low_half) {
    return table->next_id - (uint32_t)((uint32_t)table->next_id - low_half);
}

/* Lists the items of `list` by the id that lies `id_offset` bytes into each. */
static const ht_keyed *in_id_order(ecosystem *state, ht_world *world, const ht_list *list,
                                   size_t item_bytes, size_t id_offset) {
    state->order.count = 0;
    for (size_t index = 0; index < list->count; index++) {
        uint32_t id = 0;
        memcpy(&id, (const char *)list->items + index * item_bytes + id_offset, sizeof id);
        HT_PUSH(&state->order, ht_keyed, ((ht_keyed){id, index}));
    }
    ht_list_sort(&state->order, &world->spare);
    return state->order.items;
}

static void log_event(ecosystem *state, ht_log_kind kind, uint32_t entity, int32_t value) {
    ht_event_logs_add(&state->history, kind, (ht_event){state->habitat.tick, entity, value});
}

static void bear_creature(ecosystem *state, ht_creature creature, int32_t parent) {
    ht_table *table = &state->tables[CREATURES];
    ht_random random = ht_random_for(state->habitat.seed, table->next_id, state->habitat.tick);
    creature.id = (uint32_t)table->next_id;
    ht_creature_wander(&creature, &random);
    *(ht_creature *)ht_table_birth(table, sizeof creature) = creature;
    log_event(state, HT_LOG_BORN, creature.id, parent);
}

/* Food that falls on a cell that has some is lost. */
static void sow(ecosystem *state, size_t count) {
    ht_table *table = &state->tables[FOOD];
    const uint32_t width = state->habitat.side * HT_CELL_WIDTH;
    const uint64_t first_id = table->next_id;
    ht_random random = ht_random_for(state->habitat.seed, FOOD_STREAM, state->habitat.tick);
    while (count--) {
        const uint32_t x = (uint32_t)ht_random_below(&random, width);
        const uint32_t y = (uint32_t)ht_random_below(&random, width);
        const size_t cell = ht_cell_of(&state->habitat, x, y);
        const uint64_t there = state->id_in_cell[cell];
        if (there && (there > first_id || ht_table_handle(table, there - 1))) {
            continue;
        }
        const ht_food food = {(uint32_t)table->next_id, x, y, HT_MEAL_ENERGY};
        HT_PUSH(&state->sown, ht_keyed, ((ht_keyed){table->next_id, cell}));
        state->id_in_cell[cell] = table->next_id + 1;
        *(ht_food *)ht_table_birth(table, sizeof food) = food;
    }
}

static void found(ecosystem *state) {
    enum { OLDEST_FOUNDER = 100 };
    const uint32_t width = state->habitat.side * HT_CELL_WIDTH;
    for (size_t id = 0; id < state->mean_population; id++) {
        ht_random random = ht_random_for(~state->habitat.seed, id, 0);
        ht_creature founder = {0};
        founder.x = (uint32_t)ht_random_below(&random, width);
        founder.y = (uint32_t)ht_random_below(&random, width);
        founder.energy =
            (int32_t)(HT_MEAL_ENERGY + ht_random_below(&random, HT_SPLIT_ENERGY - HT_MEAL_ENERGY));
        founder.age = (uint32_t)ht_random_below(&random, OLDEST_FOUNDER);
        bear_creature(state, founder, NO_PARENT);
    }
    sow(state, state->mean_population / 2);
}

/* The supply follows a triangle wave, starting at its mean and rising. */
static size_t food_due(ecosystem *state, uint64_t tick) {
    const uint64_t phase = (4 * tick + state->season) % (4 * state->season);
    const uint64_t height = phase < 2 * state->season ? phase : 4 * state->season - phase;
    const uint64_t supply = HT_SHARE_WHOLE - state->swing + state->swing * height / state->season;
    state->food_owed += state->mean_population * FOOD_PER_THOUSAND * supply / 1000;
    const size_t count = state->food_owed / HT_SHARE_WHOLE;
    state->food_owed %= HT_SHARE_WHOLE;
    return count;
}

static void run_systems(ecosystem *state, ht_world *world) {
    ht_habitat *habitat = &state->habitat;
    const ht_keyed *sown = state->sown.items;
    for (size_t index = 0; index < state->sown.count; index++) {
        habitat->food_in_cell[sown[index].value] = ht_table_handle(habitat->food, sown[index].key);
    }
    state->sown.count = 0;
    const size_t meals = ht_index_count(&habitat->meals->object_index);
    const size_t room = 1 + ht_max(meals, ht_index_count(&habitat->creatures->object_index));
    ht_list_reserve(&habitat->digested, meals * sizeof(ht_meal));
    ht_list_reserve(&habitat->held, room * sizeof(ht_handle));
    ht_list_reserve(&habitat->holders, room * sizeof(ht_creature *));
    ht_list_reserve(&habitat->dying_or_splitting, room * sizeof(ht_creature));
    ht_list_reserve(&habitat->claims, room * sizeof(ht_claim));
    ht_list_reserve(&habitat->spans, 1);
    habitat->stale_count = 0;
    ht_event_logs_ask(&state->history, world, state->queries);
    ht_world_timed(world, HT_PHASE_UPDATE, ht_collect_meals, habitat);
    ht_world_timed(world, HT_PHASE_LOOKUP, ht_digest_meals, habitat);
    ht_world_timed(world, HT_PHASE_UPDATE, ht_move_creatures, habitat);
    ht_world_timed(world, HT_PHASE_LOOKUP, ht_chase_food, habitat);
    ht_world_observe(world, habitat->energy_sum);
    world->counts.stale_lookups += habitat->stale_count;
}

static void log_meals(ecosystem *state, ht_world *world) {
    const ht_list *list = &state->habitat.digested;
    const ht_keyed *order =
        in_id_order(state, world, list, sizeof(ht_meal), offsetof(ht_meal, creature_id));
    for (size_t index = 0; index < list->count; index++) {
        const ht_meal *meal = (const ht_meal *)list->items + order[index].value;
        if (meal->creature) {
            log_event(state, HT_LOG_EATEN, meal->creature_id, meal->energy);
        }
    }
    ht_table_queue_clear(&state->tables[PENDING_EVENT]);
}

/* Of several that reach the same food in one tick, the lowest id gets it. */
static void settle_claims(ecosystem *state, ht_world *world) {
    ht_habitat *habitat = &state->habitat;
    const ht_keyed *order = in_id_order(state, world, &habitat->claims, sizeof(ht_claim),
                                        offsetof(ht_claim, creature_id));
    for (size_t index = 0; index < habitat->claims.count; index++) {
        const ht_claim *claim = (const ht_claim *)habitat->claims.items + order[index].value;
        const size_t cell = ht_cell_of(habitat, claim->food.x, claim->food.y);
        if (!ht_table_queue_death(&state->tables[FOOD], whole_id(habitat->food, claim->food.id))) {
            continue;
        }
        habitat->food_in_cell[cell % ((size_t)habitat->side * habitat->side)] = 0;
        *(ht_meal *)ht_table_birth(&state->tables[PENDING_EVENT], sizeof(ht_meal)) = (ht_meal){
            ht_table_handle(habitat->creatures, whole_id(habitat->creatures, claim->creature_id)),
            claim->creature_id, claim->food.energy};
    }
}

static void settle_fates(ecosystem *state, ht_world *world) {
    const ht_list *list = &state->habitat.dying_or_splitting;
    const ht_keyed *order =
        in_id_order(state, world, list, sizeof(ht_creature), offsetof(ht_creature, id));
    for (size_t index = 0; index < list->count; index++) {
        ht_creature creature = ((const ht_creature *)list->items)[order[index].value];
        if (creature.energy <= 0) {
            ht_table_queue_death(&state->tables[CREATURES],
                                 whole_id(&state->tables[CREATURES], creature.id));
            log_event(state, HT_LOG_DEAD, creature.id, (int32_t)creature.age);
        } else {
            creature.energy /= 2;
            creature.age = 0;
            bear_creature(state, creature, (int32_t)creature.id);
        }
    }
}

static void tick(void *context, ht_world *world) {
    ecosystem *state = context;
    state->habitat.tick = (uint32_t)world->tick;
    if (world->tick == 0) {
        found(state);
        return;
    }
    run_systems(state, world);
    log_meals(state, world);
    settle_claims(state, world);
    settle_fates(state, world);
    sow(state, food_due(state, world->tick));
}

const ht_workload ht_ecosystem_workload = {
    .name = "ecosystem",
    .summary = "a simulation in the tables creatures, food, pending_event, eaten, born and dead",
    .options = options,
    .declare = declare,
    .open = open_ecosystem,
    .tick = tick,
};
