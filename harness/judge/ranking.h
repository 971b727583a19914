/* How a scenario's backends stand against each other in time. Passes of the same round ran close
 * together, so each comparison pairs them, which takes out the machine's drift. */
#ifndef HT_RANKING_H
#define HT_RANKING_H

#include "harness/judge/statistics.h"
#include "harness/store/run.h"

#define HT_CONFIDENCE 0.95

/* The fewest passes that give an interval at that confidence. */
enum { HT_LEAST_PASSES = 6 };

/* `metric` is a time. NaN unless both cases are ok. */
ht_interval ht_case_ratio(const ht_case *top, const ht_case *bottom, const char *metric);

/* The median over the case's own passes. */
ht_interval ht_case_interval(const ht_case *measured, const char *metric);

/* Both are ok, and the interval of their ratio holds 1, or there are too few passes for one. */
bool ht_cases_tie(const ht_case *left, const ht_case *right, const char *metric);

/* The first case that is ok, which ratios are taken to. NULL if there is none. */
const ht_case *ht_first_ok(const ht_scenario_run *scenario);

/* For each case, letters such that two cases share one exactly when they tie. Being tied is not
 * transitive, so a case may have several. The caller frees the array. */
ht_short *ht_tie_letters(const ht_scenario_run *scenario, const char *metric);

#endif
