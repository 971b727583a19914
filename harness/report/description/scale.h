/* An axis's ends and its labelled steps, at figures that are round in their own unit. */
#pragma once

#include "harness/report/description/chart.h"

enum { HT_MOST_STEPS = 12 };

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
