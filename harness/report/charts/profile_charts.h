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

/* The parts of the RSS, from the bottom of its chart up, with what changes least first. */
typedef struct ht_ledger_part {
    const char *name;
    uint32_t colour;
} ht_ledger_part;

enum { HT_LEDGER_PART_COUNT = 8 };
extern const ht_ledger_part ht_ledger_parts[HT_LEDGER_PART_COUNT];
double ht_ledger_part_bytes(const ht_ledger *ledger, size_t part);

/* The functions that a flame graph shows under a stack's site, the outermost first. `names` has
 * room for one more than the stack's depth. Returns how many there are. */
size_t ht_stack_callers(const ht_profile *profile, const ht_profile_stack *stack,
                        const char **names);
