/* An axis's ends and its labelled steps, at figures that are round in their own unit. */
#pragma once

#include "harness/report/description/chart.h"

enum { HT_MOST_STEPS = 12 };

/* A scale this many times what a chart needs flattens it. A log axis has room to spare. */
enum { HT_FLATTENING_RATIO = 3, HT_LOG_FLATTENING_RATIO = 30 };

/* A line that peaks at this many times the next lower one's is a runaway. */
#define HT_RUNAWAY_RATIO 2.5
enum { HT_LINES_TO_A_RUNAWAY = 3 };

typedef struct ht_scale {
    double low;
    double high; /* always above `low` */
    size_t step_count;
    double steps[HT_MOST_STEPS];
    ht_str96 labels[HT_MOST_STEPS];
} ht_scale;

ht_scale ht_scale_across(const ht_chart *chart);
ht_scale ht_scale_up(const ht_chart *chart);

/* How far along the axis a value lies: 0 at its low end and 1 at its high one. */
double ht_scale_share(const ht_scale *scale, const ht_axis *axis, double value);

/* Lets runaways go off the top, which keeps the rest in proportion. More than one in
 * HT_LINES_TO_A_RUNAWAY calls for a log axis. */
void ht_contain_runaways(ht_chart *chart);
