/* The charts besides the timelines, each made in a file of its own. The caller frees them. */
#pragma once

#include "harness/report/charts/scenario_chart.h"
#include "harness/run/store/heap_map_csv.h"

/* gnuplot draws the backends in `drawn`, or all if that is NULL. */
ht_chart ht_tradeoff_chart(const ht_run *run, const ht_scenario *scenario, const ht_texts *drawn);

/* Fails if a pass cannot be read. Free the chart either way. */
bool ht_tail_chart(const ht_run *run, const ht_scenario *scenario, ht_chart *chart,
                   ht_error *error);

/* These set `y.most` to what the case needs. With nothing to show, they give a chart of all zeros.
 */
ht_chart ht_phases_chart(const ht_scenario *scenario, const ht_case *measured,
                         const ht_series *series, ht_tick_range range);
ht_chart ht_memory_chart(const ht_scenario *scenario, const ht_case *measured,
                         const ht_series *series, ht_tick_range range);
ht_chart ht_heap_map_chart(const ht_scenario *scenario, const ht_case *measured,
                           const ht_heap_map *map, ht_tick_range range);
