/* The figures by which recordings are compared, for a whole program and for a site, and how far
 * each may move by default. docs/ci.md describes them. */
#pragma once

#include "harness/judge/compare/rules.h"
#include "harness/profile/sites/profile.h"

typedef enum {
    HT_SITE_CALLS, /* a frame; without frames, in the whole run */
    HT_SITE_BYTES, /* likewise */
    HT_SITE_PEAK,
    HT_SITE_GROWTH,
    HT_SITE_KEPT,
    HT_SITE_SPIKE,
    HT_SITE_BURST,
    HT_SITE_LOADING_CALLS,
    HT_SITE_LOADING_BYTES,
    HT_SITE_FIGURE_COUNT
} ht_site_figure;

/* NaN where a figure is unknown, or does not apply. */
typedef struct ht_site_figures {
    double of[HT_SITE_FIGURE_COUNT];
} ht_site_figures;

const ht_metric *ht_site_metric(ht_site_figure figure, bool has_frames);

/* Whether much of a site's work is on other threads than the frames', and not in every frame. The
 * clock then decides which frames it falls in, so it counts as loading wherever it falls. */
bool ht_goes_by_clock(const ht_profile *profile, const ht_profile_site *site);

ht_site_figures ht_figures_of_site(const ht_profile *profile, const ht_profile_site *site,
                                   bool goes_by_clock);

/* `goes_by_clock` is by site, or NULL for none. */
ht_site_figures ht_figures_of_program(const ht_profile *profile, const bool *goes_by_clock);

/* `base` is the older profile in both, and `program` has its figures. */
ht_tolerance ht_program_tolerance(ht_site_figure figure, const ht_profile *base);
ht_tolerance ht_site_tolerance(ht_site_figure figure, const ht_profile *base,
                               const ht_site_figures *program);
