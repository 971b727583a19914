/* A scenario's charts against the tick count, each with all of its backends. */
#pragma once

#include "harness/report/charts/scenario_chart.h"

typedef enum {
    HT_TIMELINE_TIME,
    HT_TIMELINE_RSS,
    HT_TIMELINE_FRAGMENTATION,
    HT_TIMELINE_WASTE,
    HT_TIMELINE_COUNT
} ht_timeline_kind;

/* The end of the chart's file name. */
const char *ht_timeline_name(ht_timeline_kind timeline);

ht_column ht_timeline_column(ht_timeline_kind timeline);

/* A timeline is started, given its cases and the work of one of them, and then finished. */
ht_chart ht_timeline_start(ht_timeline_kind timeline, const ht_scenario *scenario,
                           ht_tick_range range);
void ht_timeline_add(ht_chart *chart, ht_timeline_kind timeline, ht_curve_kind kind,
                     const char *label, const ht_run *run, const ht_case *measured,
                     const ht_series *series);

/* What is the same on every backend: the live bytes and the snapshots. */
void ht_timeline_add_work(ht_chart *chart, ht_timeline_kind timeline, const ht_series *series);

/* Chooses the scale, and draws the budgets. */
void ht_timeline_finish(ht_chart *chart, ht_timeline_kind timeline, const ht_scenario *scenario);

/* A program's live bytes are unknown, and without frames so are its ticks' times. */
bool ht_timeline_applies(ht_timeline_kind timeline, const ht_scenario *scenario);
