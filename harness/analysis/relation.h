/* How one backend stands against another in one figure. The scheduler, the tables, the findings and
 * the sweeps all ask here, so they cannot disagree. */
#pragma once

#include "harness/analysis/statistics.h"
#include "harness/store/run.h"

/* A pass's time in the tick whose median over the passes is greatest. */
#define HT_WORST_TICK "worst_repeating_tick_ns"

typedef enum {
    HT_BY_TIME,
    HT_BY_PEAK_RSS,
    HT_BY_MEAN_RSS,
    HT_BY_P99,
    HT_BY_WORST_TICK,
    HT_BY_ALLOCATOR_TIME, /* is reported, and decides nothing */
    HT_CRITERION_COUNT
} ht_criterion;

typedef struct ht_criterion_info {
    const char *metric;
    double margin;       /* differences within this share do not matter */
    double least_margin; /* nor do those within this many bytes or nanoseconds */
    bool is_time;
    bool needs_frames;
} ht_criterion_info;

extern const ht_criterion_info ht_criteria[HT_CRITERION_COUNT];

typedef enum { HT_UNDECIDED, HT_LEVEL, HT_BETTER, HT_WORSE } ht_standing;

typedef struct ht_relation {
    ht_standing standing;
    ht_interval ratio; /* NaN where unknown */
    double margin;     /* as a share, for this pair */
} ht_relation;

/* NaN if the case failed, the figure is unknown, or it needs frames and the scenario has none. */
double ht_criterion_value(const ht_scenario_run *scenario, const ht_case *measured,
                          ht_criterion criterion);

/* The standing of `measured`, and its ratio to `base`. Times are paired over the rounds that both
 * ran. The interval allows for every pair of the scenario, and for every look at the results. */
ht_relation ht_relate(const ht_scenario_run *scenario, const ht_case *measured, const ht_case *base,
                      ht_criterion criterion);

/* When rounds are added as needed, the results are looked at only after certain numbers of them.
 * Returns the first such number above `rounds`. */
size_t ht_next_look(size_t rounds);
