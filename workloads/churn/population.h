/* One table of the `churn` workload: who is born, visited, looked up and killed in each tick. */
#pragma once

#include "base/distribution.h"
#include "workloads/churn/churn_plan.h"
#include "workloads/churn/field_system.h"

typedef struct ht_population {
    const ht_settings *scenario;
    ht_table *table;
    uint64_t stream; /* keeps its random numbers apart from the other tables' */
    bool has_heads;  /* false if some objects are too small, and then only first bytes are used */
    bool updates;
    ht_list systems; /* ht_system */
    size_t founders;
    size_t lookups;
    size_t stale_lookups;
    ht_list phases; /* ht_keyed: tick and section, in order */
    size_t next_phase;

    ht_sizes sizes;
    ht_mix lifetimes;
    size_t births;
    size_t deaths;
    size_t victims;
    bool tracks_expiry;
    ht_list expiry_queue;

    ht_list chosen; /* the entries of the held handles */
    ht_list held;
    uint64_t visited;
    uint64_t read_sum;
    uint64_t null_count;
} ht_population;

/* The population starts as zeros. `index` is its table's. */
void ht_population_open(ht_population *state, ht_world *world, const ht_settings *scenario,
                        size_t index);
void ht_population_tick(ht_population *state, ht_world *world);
