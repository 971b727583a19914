/* An axis's ends and its labelled steps, at figures that are round in their own unit. */
#pragma once

#include "harness/report/gnuplot/chart.h"

enum { HT_MOST_STEPS = 12 };

/* In pixels. The plot keeps its size, and the canvas grows to hold the text around it. */
static const unsigned short HT_PLOT_WIDTH = 700;
static const unsigned short HT_PLOT_HEIGHT = 380;

/* A plot of boxes has no key, and grows with its rows. */
enum { HT_BOX_HEIGHT = 19 };
static const int HT_BOXES_WIDTH = 1240;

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
