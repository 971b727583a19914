/* How one backend stands against another in one figure. The scheduler, the tables, the findings and
 * the sweeps all ask here, so they cannot disagree. */
#pragma once

#include "base/statistics/standing.h"
#include "harness/run/run.h"

typedef enum {
    HT_BY_TIME,
    HT_BY_PEAK_RSS,
    HT_BY_MEAN_RSS,
    HT_BY_P99,
    HT_BY_WORST_TICK,
    HT_BY_ALLOCATOR_TIME, /* these two are reported, and decide nothing */
    HT_BY_MEDIAN_TICK,
    HT_CRITERION_COUNT
} ht_criterion;

typedef struct ht_criterion_info {
    const ht_metric *metric;
    double margin;       /* differences within this share do not matter */
    double least_margin; /* nor do those within this many bytes or nanoseconds */
    bool is_time;
    bool needs_frames;
} ht_criterion_info;

extern const ht_criterion_info ht_criteria[HT_CRITERION_COUNT];

typedef struct ht_relation {
    ht_standing standing;
    ht_interval ratio; /* NaN where unknown */
    double margin;     /* as a share, for this pair */
} ht_relation;

/* NaN if the case failed, the figure is unknown, or it needs frames and the scenario has none. A
 * time is the estimator's, so its ratio to another case's is the ratio of their relation. */
double ht_criterion_value(const ht_scenario *scenario, const ht_case *measured,
                          ht_criterion criterion);

/* The standing of `measured`, and its ratio to `base`. Both are among the scenario's own cases. */
ht_relation ht_relate(const ht_scenario *scenario, const ht_case *measured, const ht_case *base,
                      ht_criterion criterion);

/* Whether its times are compared on a crowded core, because too few passes met a calm one. */
bool ht_was_crowded(const ht_scenario *scenario);
#define HT_CROWDED_NOTE                                                                            \
    "A busy sibling shared the core nearly throughout. On a calm one, ratios may lie outside "     \
    "their intervals."

/* The case with the least value, of all that finished. NULL if none has one. */
const ht_case *ht_best_case(const ht_scenario *scenario, ht_criterion criterion);

/* Whether a case has enough passes for its times to have intervals. */
bool ht_is_ranked(const ht_scenario *scenario, const ht_case *measured);
