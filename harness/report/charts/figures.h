/* Every chart of a report, made from the saved run and handed over one at a time. */
#pragma once

#include "harness/profile/sites/profile.h"
#include "harness/report/description/chart.h"
#include "harness/run/run.h"

/* In the order of a report. */
typedef enum {
    HT_FIGURE_LEDGER, /* this and the next three are of a profile */
    HT_FIGURE_SITES,
    HT_FIGURE_LIFETIMES,
    HT_FIGURE_FLAMES,
    HT_FIGURE_SWEEP,
    HT_FIGURE_TRADEOFF, /* time against memory, with the Pareto front */
    HT_FIGURE_TIMELINE,
    HT_FIGURE_TAIL,
    HT_FIGURE_PHASES, /* this and the rest show one backend */
    HT_FIGURE_MEMORY,
    HT_FIGURE_HEAP_MAP
} ht_figure_kind;

typedef struct ht_figure {
    ht_figure_kind kind;
    const char *name;    /* a safe file name without an extension, unique in the run */
    const char *backend; /* its label, or NULL for a chart of them all */
    const ht_chart *chart;
    bool is_lead; /* it is the one that shows why the verdict is as it is */
} ht_figure;

/* What a user asked to see. All zeros is the contenders, over all ticks. */
typedef struct ht_view {
    ht_texts backends; /* by label */
    size_t first_tick;
    size_t last_tick; /* 0 for the run's last */
} ht_view;

/* The labels of those that gnuplot draws and that a page starts with, in a list to free. With no
 * `scenario`, they are for the run as a whole. */
ht_texts ht_drawn_backends(const ht_view *view, const ht_run *run, const ht_scenario *scenario);

/* The figure lasts only for the call. Returning false stops the making. */
typedef bool (*ht_figure_sink)(const ht_figure *figure, void *context, ht_error *error);

/* These fail if the sink does, or if a file of the run cannot be read. */

/* Leaves out the charts of single backends unless `is_detailed`. */
bool ht_scenario_figures(const ht_run *run, const ht_scenario *scenario, const ht_view *view,
                         bool is_detailed, ht_figure_sink sink, void *context, ht_error *error);

/* Their names start with `key`, which is that of the profile's scenario. */
bool ht_profile_figures(const ht_profile *profile, const char *key, const ht_view *view,
                        ht_figure_sink sink, void *context, ht_error *error);

/* Curves for one swept key, a map of winners for two, and nothing otherwise. */
bool ht_sweep_figures(const ht_run *run, const ht_view *view, ht_figure_sink sink, void *context,
                      ht_error *error);

/* The timelines of `scenario`, with those of `before` (from `base`) laid under them. */
bool ht_comparison_figures(const ht_run *base, const ht_scenario *before, const ht_run *run,
                           const ht_scenario *scenario, ht_figure_sink sink, void *context,
                           ht_error *error);
