/* The first reading of a trace, which gives its summary and stacks, and settles its ticks and play.
 */
#pragma once

#include "harness/profile/sites/timeline.h"

/* All zeros is empty. */
typedef struct ht_trace_survey {
    ht_trace_builder trace;
    ht_trace_measure measure;
    ht_timeline timelines[HT_BY_OPERATION]; /* by marks and by the clock, as either may win */
} ht_trace_survey;

/* Gives the profile its facts, the numbers of its ticks, its phases and its play. */
bool ht_survey_trace(ht_trace_survey *survey, ht_profile *profile, const char *path,
                     const ht_profile_options *options, ht_error *error);

/* The totals of every tick; or NULL where the ticks are not the trace's own, and so are few. */
const ht_profile_tick *ht_surveyed_ticks(const ht_trace_survey *survey, const ht_profile *profile);
void ht_trace_survey_free(ht_trace_survey *survey);
