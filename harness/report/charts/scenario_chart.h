/* What the charts of a scenario have in common: titles, marks, budgets and scales. */
#pragma once

#include "harness/judge/relation.h"
#include "harness/report/description/chart.h"
#include "harness/run/run.h"

/* Both ends count, and `last` is the greater. */
typedef struct ht_tick_range {
    size_t first;
    size_t last;
} ht_tick_range;

/* The case that got furthest. NULL if there are no cases. */
const ht_case *ht_fullest_case(const ht_scenario *scenario);

/* Of that case, and at least 1. */
size_t ht_last_tick(const ht_scenario *scenario);

/* `measured` is NULL for a chart of all the backends. The second has the scenario's marks. */
ht_chart ht_start_chart(const char *subject, const ht_scenario *scenario, const ht_case *measured,
                        ht_axis x, ht_axis y);
ht_chart ht_start_tick_chart(const char *subject, const ht_scenario *scenario,
                             const ht_case *measured, ht_tick_range range, ht_axis y);

/* A time's range is its interval against the best case. */
ht_point ht_criterion_point(double x, const ht_scenario *scenario, const ht_case *measured,
                            ht_criterion criterion);

/* The first tick after the last timed frame, or else `length`. */
size_t ht_frames_end(const ht_scenario *scenario, size_t length);

/* For a chart of times: says that the shutdown is left out, if there is one. */
void ht_note_shutdown(ht_chart *chart, const ht_scenario *scenario);

/* Whether the metric sums up the column, or its high-water marks. */
bool ht_is_metric_of(const ht_metric *metric, ht_column column);

/* Whether some tick's high-water mark stands far enough above its end to be seen in a chart. */
bool ht_peaks_inside_ticks(const ht_series *series, ht_column column);

void ht_add_snapshots(ht_chart *chart, const ht_series *series);

/* A line for each limit on the column's level. Call it last: one that would flatten the curves is
 * left off the scale. */
void ht_add_budgets(ht_chart *chart, const ht_scenario *scenario, ht_column column);

/* Gives one `y.most` to those charts that it does not flatten, and notes which keep their own.
 * Charts without one are passed over. */
void ht_share_scale(ht_chart *charts, size_t count);

/* A program's is the whole process's, and a worker's only what the backend added. */
const char *ht_rss_name(const ht_scenario *scenario);
