/* A sweep as a line or a grid of points, and who leads at each. */
#pragma once

#include "harness/judge/relation.h"

typedef struct ht_sweep_axis {
    const char *key;
    uint32_t unit; /* HT_OPTION_COUNT, _BYTES, _TIME, _SHARE or _TEXT */
    size_t count;
    const ht_pair *values; /* by their labels */
} ht_sweep_axis;

/* One scenario's points. With one key the second axis has a count of 1 and no key. */
typedef struct ht_sweep {
    const char *name;
    ht_sweep_axis axes[2];
    const ht_scenario **points; /* [first + second * axes[0].count]; NULL if not measured */
} ht_sweep;

/* A figure that a sweep is judged by. */
typedef struct ht_sweep_measure {
    ht_criterion criterion;
    const char *file_name;
    const char *title;
    const char *best;
} ht_sweep_measure;

enum { HT_SWEEP_MEASURE_COUNT = 4, HT_SWEEP_NAMES_BYTES = 512 };
extern const ht_sweep_measure ht_sweep_measures[HT_SWEEP_MEASURE_COUNT];

/* One for each scenario that was swept over one key or two. A shard has none: it holds only some
 * of the points, and says nothing about the whole. */
ht_sweep *ht_sweeps_of(const ht_run *run, size_t *count);
void ht_sweeps_free(ht_sweep *sweeps, size_t count);

const char *ht_sweep_label(const ht_sweep_axis *axis, size_t index);

/* Of the ok cases that fit any budget, the likeliest best. NULL if there is none, or no point. */
const ht_case *ht_leader(const ht_scenario *point, ht_criterion criterion);

/* Against the leader, which itself is HT_BETTER. A case with too few passes for an interval goes by
 * its median. All but HT_WORSE share the lead. */
ht_standing ht_standing_at(const ht_scenario *point, const ht_case *measured,
                           ht_criterion criterion);

/* Cuts the first axis into stretches, in each of which some backend leads throughout. Returns where
 * the one from `start` ends, and names those backends. So a shared lead is no change. */
size_t ht_sweep_stretch(const ht_sweep *sweep, size_t row, size_t start, ht_criterion criterion,
                        char *names, size_t capacity);
