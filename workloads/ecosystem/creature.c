#include "workloads/ecosystem/creature.h"

#include "allocators/internal/sizes.h"
#include "workloads/world/fields.h"
#include "workloads/world/systems.h"

/* A creature looks for food every eighth tick, and eats what is within reach. It burns more as it
 * ages, so the old starve. */
enum { SEARCH_PERIOD = 8, REACH = 128, BASE_BURN = 4, TICKS_PER_EXTRA_BURN = 8 };

/* The lists have room already, so this never calls the system. */
#define NOTE(list, type, value) (((type *)(list).items)[(list).count++] = (value))

const size_t ht_creature_field_sizes[HT_CREATURE_FIELDS] = {8, 4, 8, 4, 4, 4};
_Static_assert(sizeof(ht_creature) == 32, "the fields' sizes add up to a creature");

typedef struct {
    ht_handle *food;
    uint32_t *ids;
    uint32_t (*positions)[2];
    int16_t (*speeds)[2];
    int32_t *energies;
    uint32_t *ages;
} creature_columns;

typedef struct {
    uint32_t span;
    uint32_t row;
} column_holder;
_Static_assert(sizeof(column_holder) <= sizeof(ht_creature *), "one list holds either kind");

/* Both layouts share the rules, which take a struct. Once inlined, only the fields that a rule uses
 * are read. */
HT_INLINE ht_creature creature_at(const creature_columns *columns, size_t row) {
    return (ht_creature){columns->food[row],         columns->ids[row],
                         columns->positions[row][0], columns->positions[row][1],
                         columns->speeds[row][0],    columns->speeds[row][1],
                         columns->energies[row],     columns->ages[row]};
}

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

HT_INLINE void digest(ht_habitat *habitat, size_t position, int32_t *energy) {
    ht_meal *meal = (ht_meal *)habitat->digested.items + position;
    if (energy) {
        *energy += meal->energy;
    } else {
        meal->creature = 0;
        habitat->stale_count++;
    }
}

static inline void digest_meal(size_t position, void *object, void *habitat) {
    digest(habitat, position, object ? &((ht_creature *)object)->energy : NULL);
}

static void digest_in_columns(ht_habitat *habitat) {
    enum { AHEAD = 16 };
    void *energies[HT_BATCH_MAX];
    for (size_t first = 0; first < habitat->held.count; first += HT_BATCH_MAX) {
        const size_t length = ht_min(habitat->held.count - first, HT_BATCH_MAX);
        ht_table_resolve_field(habitat->creatures, HT_ENERGY_FIELD, length,
                               (const ht_handle *)habitat->held.items + first, energies);
        for (size_t index = 0; index < length; index++) {
            if (index + AHEAD < length) {
                __builtin_prefetch(energies[index + AHEAD]);
            }
            digest(habitat, first + index, energies[index]);
        }
    }
}

void ht_digest_meals(void *context) {
    ht_habitat *habitat = context;
    if (habitat->creatures->has_columns) {
        digest_in_columns(habitat);
    } else {
        ht_look_up(habitat->creatures, habitat->held.count, habitat->held.items, digest_meal,
                   habitat);
    }
}

static inline uint32_t step(uint32_t position, int16_t speed, uint32_t width) {
    const int64_t moved = (int64_t)position + speed;
    return (uint32_t)(moved < 0 ? moved + width : moved >= width ? moved - width : moved);
}

/* Returns false for a creature that starves or splits. */
HT_INLINE bool move(ht_habitat *habitat, ht_creature *creature) {
    creature->x = step(creature->x, creature->speed_x, habitat->side * HT_CELL_WIDTH);
    creature->y = step(creature->y, creature->speed_y, habitat->side * HT_CELL_WIDTH);
    creature->energy -= (int32_t)(BASE_BURN + creature->age++ / TICKS_PER_EXTRA_BURN);
    habitat->energy_sum += (uint64_t)creature->energy;
    if (creature->energy <= 0 || creature->energy >= HT_SPLIT_ENERGY) {
        NOTE(habitat->dying_or_splitting, ht_creature, *creature);
        creature->energy /= 2;
        return false;
    }
    return true;
}

/* This cannot be predicted, so callers note it without a branch. */
HT_INLINE size_t wants_food(const ht_habitat *habitat, const ht_creature *creature) {
    return (creature->food != 0) | ((creature->id + habitat->tick) % SEARCH_PERIOD == 0);
}

static inline void move_creature(void *object, void *context) {
    ht_habitat *habitat = context;
    if (move(habitat, object)) {
        ((ht_creature **)habitat->holders.items)[habitat->holders.count] = object;
        habitat->holders.count += wants_food(habitat, object);
    }
}

typedef struct {
    ht_habitat habitat;
    creature_columns columns;
    uint32_t span;
} column_walk;

HT_INLINE void move_row(size_t row, void *context) {
    column_walk *walk = context;
    ht_habitat *habitat = &walk->habitat;
    ht_creature creature = creature_at(&walk->columns, row);
    if (move(habitat, &creature)) {
        ((column_holder *)habitat->holders.items)[habitat->holders.count] =
            (column_holder){walk->span, (uint32_t)row};
        habitat->holders.count += wants_food(habitat, &creature);
    }
    walk->columns.positions[row][0] = creature.x;
    walk->columns.positions[row][1] = creature.y;
    walk->columns.energies[row] = creature.energy;
    walk->columns.ages[row] = creature.age;
}

static void move_columns(const ht_column_span *span, void *context) {
    ht_habitat *habitat = context;
    void *const *starts = span->columns;
    const creature_columns columns = {starts[HT_FOOD_FIELD],     starts[HT_ID_FIELD],
                                      starts[HT_POSITION_FIELD], starts[HT_SPEED_FIELD],
                                      starts[HT_ENERGY_FIELD],   starts[HT_AGE_FIELD]};
    HT_PUSH(&habitat->spans, creature_columns, columns);
    column_walk walk = {*habitat, columns, (uint32_t)habitat->spans.count - 1};
    ht_column_span_each(span, move_row, &walk);
    *habitat = walk.habitat;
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

static void search_columns(ht_habitat *habitat) {
    const creature_columns *spans = habitat->spans.items;
    column_holder *holders = habitat->holders.items;
    ht_handle *held = habitat->held.items;
    const size_t count = habitat->holders.count;
    size_t kept = 0;
    for (size_t index = 0; index < count; index++) {
        const column_holder holder = holders[index];
        const uint32_t *position = spans[holder.span].positions[holder.row];
        ht_handle *food = &spans[holder.span].food[holder.row];
        const ht_handle nearby =
            habitat->food_in_cell[ht_cell_of(habitat, position[0], position[1])];
        const ht_handle goal = *food ? *food : nearby;
        *food = goal;
        holders[kept] = holder;
        held[kept] = goal;
        kept += goal != 0;
    }
    habitat->held.count = kept;
}

void ht_move_creatures(void *context) {
    ht_habitat *habitat = context;
    habitat->holders.count = 0;
    habitat->dying_or_splitting.count = 0;
    if (habitat->creatures->has_columns) {
        habitat->spans.count = 0;
        ht_table_visit_columns(habitat->creatures, move_columns, habitat);
        search_columns(habitat);
        return;
    }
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

HT_INLINE void head_for(ht_habitat *habitat, ht_creature *creature, const ht_food *food) {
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

static inline void chase(size_t position, void *food, void *context) {
    ht_habitat *habitat = context;
    head_for(habitat, ((ht_creature **)habitat->holders.items)[position], food);
}

static inline void chase_in_columns(size_t position, void *food, void *context) {
    ht_habitat *habitat = context;
    const column_holder holder = ((const column_holder *)habitat->holders.items)[position];
    const creature_columns *columns = (const creature_columns *)habitat->spans.items + holder.span;
    ht_creature creature = creature_at(columns, holder.row);
    head_for(habitat, &creature, food);
    columns->food[holder.row] = creature.food;
    columns->speeds[holder.row][0] = creature.speed_x;
    columns->speeds[holder.row][1] = creature.speed_y;
}

void ht_chase_food(void *context) {
    ht_habitat *habitat = context;
    habitat->claims.count = 0;
    if (habitat->creatures->has_columns) {
        ht_look_up(habitat->food, habitat->held.count, habitat->held.items, chase_in_columns,
                   habitat);
    } else {
        ht_look_up(habitat->food, habitat->held.count, habitat->held.items, chase, habitat);
    }
}
