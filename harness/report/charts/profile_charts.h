/* The charts of a profile. One that has nothing to show is all zeros. The caller frees them. */
#pragma once

#include "harness/report/charts/site_palette.h"
#include "harness/report/description/chart.h"

typedef ht_chart ht_profile_chart_maker(const ht_profile *profile, const ht_site_palette *palette);

ht_profile_chart_maker ht_ledger_chart, ht_site_allocations_chart, ht_site_live_bytes_chart,
    ht_frame_time_chart, ht_lifetime_chart, ht_allocations_flame_graph, ht_peak_flame_graph;

/* Across the frames up to the end of play, with the phases marked. */
ht_chart ht_start_frame_chart(const char *title, const ht_profile *profile, ht_axis y);

/* Names the point "frame 137: WHAT". */
void ht_add_callout(ht_chart *chart, const ht_profile *profile, size_t tick, double y,
                    ht_line_style style, const char *what);
