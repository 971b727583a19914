/* A case's worst frame: what made it slow, and whether it is slow in every pass. */
#pragma once

#include "harness/run/run.h"

typedef struct ht_worst_frame {
    size_t tick; /* 0 if the case has none */
    double tick_ns;
    const char *phase; /* the one furthest above its own mean; NULL if phases were not timed */
    double phase_ns;
    /* The passes in which this tick rose at least half as far above their median tick. */
    size_t repeat_count;
} ht_worst_frame;

/* The tick after the warm-up with the greatest median over the passes. There is none where ticks
 * are not frames. Fails if a series cannot be read. */
bool ht_find_worst_frame(const ht_run *run, const ht_scenario *scenario, const ht_case *measured,
                         ht_worst_frame *worst, ht_error *error);
