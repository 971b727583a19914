/* Holds a case against its scenario's [budget]. */
#ifndef HT_BUDGET_H
#define HT_BUDGET_H

#include "base/memory.h"
#include "harness/store/run.h"

typedef enum {
    HT_NO_BUDGET,
    HT_FITS,
    HT_BREAKS,    /* a limit, or the case did not reach its end */
    HT_CANNOT_SAY /* nothing is broken, but a limited metric is unknown */
} ht_fit;

typedef struct ht_budget_verdict {
    ht_fit fit;
    /* The limit that broke first, or the one that is unknown. NULL if the case just ended early. */
    const ht_metric *metric;
    double limit;
    double value;
    size_t tick;
    size_t broken_count;
} ht_budget_verdict;

/* Reads the case's series only if a limit is broken, and fails only if it cannot. */
bool ht_judge_budget(const ht_run *run, const ht_scenario_run *scenario, const ht_case *measured,
                     ht_budget_verdict *verdict, ht_error *error);

/* Adds a sentence if a limit is broken or unknown. */
void ht_note_budget_verdict(const ht_case *measured, const ht_budget_verdict *verdict,
                            ht_texts *notes);

/* The tick from which the metric was bound to end above `limit`, or for a mean or a final value,
 * stayed above it. The last tick if the series never shows that. */
size_t ht_breaking_tick(const ht_metric *metric, const ht_series *series, size_t warmup,
                        double limit);

#endif
