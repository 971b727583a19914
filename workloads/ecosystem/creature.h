/* The ecosystem's objects and its timed systems. Each system reads and writes only what the backend
 * stores, and notes what should happen in lists that the workload has made room in. */
#pragma once

#include "workloads/world/world.h"

enum { HT_CELL_WIDTH = 256, HT_MEAL_ENERGY = 320, HT_SPLIT_ENERGY = 900, HT_TOP_SPEED = 64 };

typedef struct ht_creature {
    ht_handle food; /* what it is heading for, or 0; it may be gone by the time it gets there */
    uint32_t id;
    uint32_t x;
    uint32_t y;
    int16_t speed_x;
    int16_t speed_y;
    int32_t energy;
    uint32_t age;
} ht_creature;

/* The columns of a creature. Its x and y are one field, and so are its speeds. */
enum {
    HT_FOOD_FIELD,
    HT_ID_FIELD,
    HT_POSITION_FIELD,
    HT_SPEED_FIELD,
    HT_ENERGY_FIELD,
    HT_AGE_FIELD,
    HT_CREATURE_FIELDS
};
extern const size_t ht_creature_field_sizes[HT_CREATURE_FIELDS];

typedef struct ht_food {
    uint32_t id;
    uint32_t x;
    uint32_t y;
    int32_t energy;
} ht_food;

/* A pending event: food taken in one tick, to be digested in the next. */
typedef struct ht_meal {
    ht_handle creature;
    uint32_t creature_id;
    int32_t energy;
} ht_meal;

typedef struct ht_claim {
    uint32_t creature_id;
    ht_food food;
} ht_claim;

typedef struct ht_habitat {
    const ht_table *creatures;
    const ht_table *food;
    const ht_table *meals;
    uint64_t seed;
    uint32_t tick;
    uint32_t side; /* the world is a torus of side x side cells */
    /* One handle a cell, so that finding food is one read. Handles of rotted food stay here. */
    ht_handle *food_in_cell;

    ht_list digested; /* ht_meal; a creature that has died since has its handle zeroed */
    ht_list held;     /* ht_handle: to resolve */
    ht_list holders;  /* who holds each: an ht_creature *, or in columns a span and a row */
    ht_list spans;    /* in columns: where those of this tick's visit start */
    ht_list dying_or_splitting; /* ht_creature: copies of those that starve or split */
    ht_list claims;             /* ht_claim */
    uint64_t energy_sum;
    uint64_t stale_count;
} ht_habitat;

static inline size_t ht_cell_of(const ht_habitat *habitat, uint32_t x, uint32_t y) {
    return (size_t)(y / HT_CELL_WIDTH) * habitat->side + x / HT_CELL_WIDTH;
}

void ht_creature_wander(ht_creature *creature, ht_random *random);

/* In the order of a tick. Each takes the habitat. */
void ht_collect_meals(void *habitat);
void ht_digest_meals(void *habitat);
void ht_move_creatures(void *habitat);
void ht_chase_food(void *habitat);
