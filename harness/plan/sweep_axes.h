/* The keys that --vary steps through, and the names that their values give to scenarios. */
#pragma once

#include "harness/plan/scenario_plan.h"
#include "harness/run/run.h"

enum { HT_AXES_MAX = 8, HT_POINTS_MAX = 1000 };

typedef struct ht_axis_plan {
    char *key;
    char *source;         /* the flag as typed, for errors */
    ht_texts assignments; /* KEY=VALUE, for each value */
    ht_texts labels;      /* each value's one spelling, once a scenario has read it */
} ht_axis_plan;

/* `text` is KEY=A,B,... Free the axis even if this fails. */
bool ht_axis_parse(ht_axis_plan *axis, const char *text, ht_error *error);
void ht_axis_free(ht_axis_plan *axis);

/* Notes that the scenario plan was made with the axis's nth value, in its key and its params. */
void ht_axis_label_point(ht_axis_plan *axis, size_t value, ht_scenario_plan *planned);

/* Returns the axis as a run has it. Where its values have a unit, the points' params become
 * numbers. */
ht_swept_key ht_axis_finish(const ht_axis_plan *axis, ht_scenario_plan *points, size_t point_count);
