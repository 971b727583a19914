/* A scenario's charts against the tick count, each with all of its backends. */
#ifndef HT_TIMELINES_H
#define HT_TIMELINES_H

#include "harness/report/chart/chart.h"
#include "harness/store/run.h"

typedef enum {
    HT_TIMELINE_TIME,
    HT_TIMELINE_RSS,
    HT_TIMELINE_FRAGMENTATION,
    HT_TIMELINE_WASTE,
    HT_TIMELINE_COUNT
} ht_timeline;

/* The end of the chart's file name. */
const char *ht_timeline_name(ht_timeline timeline);

/* Fails if a series cannot be read. Free the charts either way. */
bool ht_timelines_make(const ht_run *run, const ht_scenario_run *scenario,
                       ht_chart charts[HT_TIMELINE_COUNT], ht_error *error);

#endif
