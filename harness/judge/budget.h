/* Holds a case against its scenario's [budget]. */
#pragma once

#include "base/memory.h"
#include "harness/run/run.h"

typedef enum {
    HT_NO_BUDGET,
    HT_FITS,
    HT_BREAKS,    /* a limit, or the case did not reach its end */
    HT_CANNOT_SAY /* nothing is broken, but a limited metric is unknown */
} ht_fit;

typedef struct ht_budget_verdict {
    ht_fit fit;
    const ht_metric_values *limits;
    const ht_metric *metric; /* the first to break; or NULL */
    size_t tick;             /* at which the first limit broke; SIZE_MAX if none did */
    double value;            /* of the metric at that tick, if it peaks later; or NaN */
    ht_str96 site; /* most to blame for a limit on play, if a profile has named it; or "" */
} ht_budget_verdict;

/* Whether the budget limits this metric, and it cannot be told if the case keeps to that. */
bool ht_is_limit_unchecked(const ht_scenario *scenario, const ht_case *measured,
                           const ht_metric *metric);

/* A size that varies must fit in every memory pass. */
ht_fit ht_budget_fit(const ht_scenario *scenario, const ht_case *measured);

/* One limit that a case breaks. */
typedef struct ht_broken_limit {
    double value;       /* the case's figure, at its worst */
    size_t first_tick;  /* SIZE_MAX if only some passes break it */
    double first_value; /* these two are of a peak, and otherwise NaN and SIZE_MAX */
    size_t worst_tick;
} ht_broken_limit;

/* The case's figure as a multiple of its limit, if it breaks that; or else 0. */
double ht_times_over(const ht_scenario *scenario, const ht_case *measured, const ht_metric *metric);

/* For a limit that is broken. Fails only if the series cannot be read. */
bool ht_find_breach(const ht_run *run, const ht_scenario *scenario, const ht_case *measured,
                    const ht_metric *metric, ht_broken_limit *breach, ht_error *error);

/* Reads the case's series only if a limit is broken, and fails only if it cannot. */
bool ht_judge_budget(const ht_run *run, const ht_scenario *scenario, const ht_case *measured,
                     ht_budget_verdict *verdict, ht_error *error);

/* Adds a sentence that names every broken limit. */
void ht_note_budget_verdict(const ht_case *measured, const ht_budget_verdict *verdict,
                            ht_texts *notes);

/* Adds a sentence on the frames that the budget does not cover, if it limits frames. */
void ht_note_frames_left_out(const ht_scenario *scenario, ht_texts *notes);

/* The tick from which the metric was bound to end above `limit`, or for a mean or a final value,
 * stayed above it. The last tick if the series never shows that. */
size_t ht_breaking_tick(const ht_metric *metric, const ht_series *series, size_t warmup,
                        double limit);
