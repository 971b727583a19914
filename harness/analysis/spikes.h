/* A case's worst ticks: what made them slow, and whether they are slow in every pass. */
#pragma once

#include "harness/store/run.h"

enum { HT_MOST_SPIKES = 3 };

typedef struct ht_spike {
    size_t tick;
    double tick_ns;
    bool is_of_one_pass; /* `tick_ns` is from a single pass, and not the median over them */
    const char *phase;   /* the one furthest above its own mean; NULL if phases were not timed */
    double phase_ns;
    /* The passes in which this tick rose at least half as far above their median tick. */
    size_t repeat_count;
} ht_spike;

typedef struct ht_spikes {
    size_t count;
    ht_spike items[HT_MOST_SPIKES];
} ht_spikes;

/* The two ticks with the greatest median over the passes, and then the slowest tick of any pass if
 * it is another. Leaves out the warm-up, and ticks no slower than the median one. Finds none where
 * ticks are not frames. Fails if a series cannot be read. */
bool ht_find_slow_ticks(const ht_run *run, const ht_scenario_run *scenario, const ht_case *measured,
                        ht_spikes *spikes, ht_error *error);
