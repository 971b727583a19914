/* The real time of each frame of a profile, with its spikes named. */
#include "base/quantity.h"
#include "harness/report/charts/profile_charts.h"
#include "harness/report/description/downsample.h"

#include <math.h>
#include <stdlib.h>

/* Times the median. */
static const int SPIKE_RATIO = 2;
static const int LOG_RATIO = 8;

/* Spikes that are nearer than this share of the axis count as one. */
#define LEAST_GAP 0.02

enum { MOST_NAMED = 6, MOST_POINTS = 700 };

static const ht_line_style time_style = {0x555555, NULL};

static bool is_near_a_callout(const ht_chart *chart, size_t tick) {
    for (size_t index = 0; index < chart->curve_count; index++) {
        const ht_curve *curve = &chart->curves[index];
        if (curve->kind == HT_CALLOUT &&
            fabs(curve->points->x - (double)tick) <= LEAST_GAP * (chart->x.most - chart->first_x)) {
            return true;
        }
    }
    return false;
}

/* `site` may be HT_OTHER_SITES, and then `remark` stands alone. */
static void name_spike(ht_chart *chart, const ht_profile *profile, const ht_site_palette *palette,
                       size_t tick, const char *remark, size_t site) {
    const bool has_site = site != HT_OTHER_SITES;
    const double ns = profile->ticks[tick].work_ns;
    char *label = has_site ? ht_site_label(profile, site) : ht_duplicate("");
    char *what = ht_format("%s, %s%s", ht_show_ns(ns).text, remark, label);
    ht_add_callout(chart, profile, tick, ns, has_site ? ht_site_style(palette, site) : time_style,
                   what);
    free(what);
    free(label);
}

/* The profile blames no site for this spike, so the chart says only what the frame allocated. */
static void describe_spike(ht_chart *chart, const ht_profile *profile,
                           const ht_site_palette *palette, size_t tick) {
    const ht_profile_tick *frame = &profile->ticks[tick];
    const bool is_usual =
        (double)frame->allocations <= SPIKE_RATIO * profile->allocations_per_tick.median &&
        (double)frame->bytes <= SPIKE_RATIO * profile->bytes_per_tick.median;
    const bool has_faults =
        (double)frame->page_faults * (double)profile->fault_ns > frame->work_ns / 4;
    const ht_str96 remark =
        is_usual && has_faults ? ht_str96_format("%s page faults when recorded",
                                                 ht_show_count((double)frame->page_faults).text)
        : is_usual
            ? ht_str96_format("with the usual allocations")
            : ht_str96_format("%s in %s allocation%s", ht_show_bytes((double)frame->bytes).text,
                              ht_show_count((double)frame->allocations).text,
                              frame->allocations == 1 ? "" : "s");
    name_spike(chart, profile, palette, tick, remark.text, HT_OTHER_SITES);
}

static void name_spikes(ht_chart *chart, const ht_profile *profile,
                        const ht_site_palette *palette) {
    size_t named = 0;
    for (size_t index = 0; index < profile->habit_count && named < MOST_NAMED / 2; index++) {
        const ht_habit *habit = &profile->habits[index];
        if (habit->kind == HT_HABIT_SPIKE && habit->is_slow && habit->site_count &&
            habit->tick >= profile->first_play && habit->tick <= profile->last_play &&
            profile->ticks[habit->tick].work_ns > 0 && !is_near_a_callout(chart, habit->tick)) {
            name_spike(chart, profile, palette, habit->tick, "", habit->sites[0]);
            named++;
        }
    }
    for (; named < MOST_NAMED; named++) {
        size_t slowest = 0;
        double most = SPIKE_RATIO * profile->work_ns.median;
        for (size_t tick = profile->first_play; tick <= profile->last_play; tick++) {
            if (profile->ticks[tick].work_ns > most && !is_near_a_callout(chart, tick)) {
                most = profile->ticks[tick].work_ns;
                slowest = tick;
            }
        }
        if (!slowest) {
            return;
        }
        describe_spike(chart, profile, palette, slowest);
    }
}

ht_chart ht_frame_time_chart(const ht_profile *profile, const ht_site_palette *palette) {
    if (!profile->has_frames || !(profile->work_ns.median > 0)) {
        return (ht_chart){0};
    }
    const bool is_log = profile->work_ns.max > LOG_RATIO * profile->work_ns.median;
    ht_chart chart =
        ht_start_frame_chart(profile->has_real_times ? "Frame time" : "Frame time, as recorded",
                             profile, (ht_axis){"time", HT_OPTION_TIME, is_log, 0});
    ht_texts_add(
        &chart.notes, "%s",
        profile->has_real_times
            ? "These are the program's own frames, without the recorder, as medians over its runs."
            : "Recording slows each allocation, so these frames are longer than the program's "
              "own.");
    ht_texts_add(&chart.notes, "The median is %s.", ht_show_ns(profile->work_ns.median).text);
    double *times = ht_allocate(profile->last_play + 1, sizeof *times);
    for (size_t tick = 0; tick <= profile->last_play; tick++) {
        times[tick] = profile->ticks[tick].work_ns;
    }
    size_t count = 0;
    ht_point *points = ht_downsample(times, profile->first_play, profile->last_play + 1,
                                     ht_profile_play_ticks(profile) / MOST_POINTS + 1, &count);
    ht_chart_add_curve(&chart, HT_LINE, "frame time", time_style, points, count);
    ht_chart_assign(&chart, 0, NULL);
    if (count) {
        ht_curve_keep_ticks(chart.curves,
                            (ht_tick_values){profile->first_play, 1, ht_profile_play_ticks(profile),
                                             times + profile->first_play});
    }
    free(times);
    name_spikes(&chart, profile, palette);
    return chart;
}
