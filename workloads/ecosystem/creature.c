#include "workloads/ecosystem/creature.h"

#include "workloads/world/systems.h"

/* A creature looks for food every eighth tick, and eats what is within reach. It burns more as it
 * ages, so the old starve. */
enum { SEARCH_PERIOD = 8, REACH = 128, BASE_BURN = 4, TICKS_PER_EXTRA_BURN = 8 };

/* The lists have room already, so this never calls the system. */
#define NOTE(list, type, value) (((type *)(list).items)[(list).count++] = (value))

void ht_creature_wander(ht_creature *creature, ht_random *random) {
    const uint64_t bits = ht_random_next(random);
    creature->speed_x = (int16_t)(bits & 1 ? HT_TOP_SPEED : -HT_TOP_SPEED);
    creature->speed_y = (int16_t)((int)(bits >> 1 & 127) - HT_TOP_SPEED);
    creature->food = 0;
}

static inline void collect_meal(void *object, void *context) {
    ht_habitat *habitat = context;
    const ht_meal *meal = object;
    NOTE(habitat->digested, ht_meal, *meal);
    NOTE(habitat->held, ht_handle, meal->creature);
}

static void collect_span(const ht_span *span, void *habitat) {
    ht_span_each(span, collect_meal, habitat);
}

void ht_collect_meals(void *context) {
    ht_habitat *habitat = context;
    habitat->digested.count = 0;
    habitat->held.count = 0;
    habitat->meals->instance.calls->visit(habitat->meals->instance.table, collect_span, habitat);
}

static inline void digest_meal(size_t position, void *object, void *context) {
    ht_habitat *habitat = context;
    ht_meal *meal = (ht_meal *)habitat->digested.items + position;
    if (object) {
        ((ht_creature *)object)->energy += meal->energy;
    } else {
        meal->creature = 0;
        habitat->stale_count++;
    }
}

void ht_digest_meals(void *context) {
    ht_habitat *habitat = context;
    ht_look_up(habitat->creatures, habitat->held.count, habitat->held.items, digest_meal, habitat);
}

static inline uint32_t step(uint32_t position, int16_t speed, uint32_t width) {
    const int64_t moved = (int64_t)position + speed;
    return (uint32_t)(moved < 0 ? moved + width : moved >= width ? moved - width : moved);
}

/* Whether a creature wants food cannot be predicted, so it is noted without a branch. */
static inline void move_creature(void *object, void *context) {
    ht_habitat *habitat = context;
    ht_creature *creature = object;
    creature->x = step(creature->x, creature->speed_x, habitat->side * HT_CELL_WIDTH);
    creature->y = step(creature->y, creature->speed_y, habitat->side * HT_CELL_WIDTH);
    creature->energy -= (int32_t)(BASE_BURN + creature->age++ / TICKS_PER_EXTRA_BURN);
    habitat->energy_sum += (uint64_t)creature->energy;
    if (creature->energy <= 0 || creature->energy >= HT_SPLIT_ENERGY) {
        NOTE(habitat->dying_or_splitting, ht_creature, *creature);
        creature->energy /= 2;
        return;
    }
    ((ht_creature **)habitat->holders.items)[habitat->holders.count] = creature;
    habitat->holders.count +=
        (creature->food != 0) | ((creature->id + habitat->tick) % SEARCH_PERIOD == 0);
}

static void move_span(const ht_span *span, void *context) {
    ht_habitat local = *(ht_habitat *)context;
    ht_span_each(span, move_creature, &local);
    *(ht_habitat *)context = local;
}

/* Leaves in `holders` only those that have food to head for. */
static void search(ht_habitat *habitat) {
    enum { AHEAD = 16 };
    ht_creature **holders = habitat->holders.items;
    ht_handle *held = habitat->held.items;
    const size_t count = habitat->holders.count;
    size_t kept = 0;
    for (size_t index = 0; index < count; index++) {
        ht_creature *creature = holders[index];
        if (index + AHEAD < count) {
            __builtin_prefetch(holders[index + AHEAD]);
        }
        const ht_handle nearby =
            habitat->food_in_cell[ht_cell_of(habitat, creature->x, creature->y)];
        creature->food = creature->food ? creature->food : nearby;
        holders[kept] = creature;
        held[kept] = creature->food;
        kept += creature->food != 0;
    }
    habitat->held.count = kept;
}

void ht_move_creatures(void *context) {
    ht_habitat *habitat = context;
    habitat->holders.count = 0;
    habitat->dying_or_splitting.count = 0;
    habitat->creatures->instance.calls->visit(habitat->creatures->instance.table, move_span,
                                              habitat);
    search(habitat);
}

static inline int16_t toward(uint32_t from, uint32_t to) {
    const int64_t gap = (int64_t)to - from;
    return (int16_t)(gap > HT_TOP_SPEED ? HT_TOP_SPEED : gap < -HT_TOP_SPEED ? -HT_TOP_SPEED : gap);
}

static inline bool is_far(uint32_t from, uint32_t to) {
    return to - from + REACH > 2 * REACH;
}

static inline void chase(size_t position, void *object, void *context) {
    ht_habitat *habitat = context;
    ht_creature *creature = ((ht_creature **)habitat->holders.items)[position];
    const ht_food *food = object;
    if (food && (is_far(creature->x, food->x) || is_far(creature->y, food->y))) {
        creature->speed_x = toward(creature->x, food->x);
        creature->speed_y = toward(creature->y, food->y);
        return;
    }
    if (food) {
        NOTE(habitat->claims, ht_claim, ((ht_claim){creature->id, *food}));
    }
    habitat->stale_count += !food;
    ht_random random = ht_random_for(habitat->seed, creature->id, habitat->tick);
    ht_creature_wander(creature, &random);
}

void ht_chase_food(void *context) {
    ht_habitat *habitat = context;
    habitat->claims.count = 0;
    ht_look_up(habitat->food, habitat->held.count, habitat->held.items, chase, habitat);
}
