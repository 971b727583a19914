#include "harness/analysis/site_figures.h"

#include <math.h>

#define KIB 1024.0

static const struct {
    const char *with_frames;
    const char *without_frames;
    ht_tolerance for_program;
    ht_tolerance for_site;
} figures[HT_SITE_FIGURE_COUNT] = {
    [HT_SITE_CALLS] = {"allocations_per_tick", "births", {false, 0.05, 0.5}, {false, 0.25, 0.5}},
    [HT_SITE_BYTES] = {"bytes_per_tick", "born_bytes", {false, 0.1, KIB}, {false, 0.25, KIB}},
    [HT_SITE_PEAK] = {"peak_live_bytes",
                      "peak_live_bytes",
                      {false, 0.05, 256 * KIB},
                      {false, 0.25, 256 * KIB}},
    [HT_SITE_GROWTH] = {"growth_bytes_per_tick", NULL, {false, 0.1, 4}, {false, 0.25, 4}},
    [HT_SITE_KEPT] = {"final_live_bytes",
                      "final_live_bytes",
                      {.is_ignored = true},
                      {false, 1, 64 * KIB}},
    [HT_SITE_SPIKE] = {"spike_bytes", NULL, {.is_ignored = true}, {false, 0.5, 256 * KIB}},
    [HT_SITE_BURST] = {"tick_births_max", NULL, {false, 0.5, 1000}, {false, 1, 1000}},
};

const ht_metric *ht_site_metric(ht_site_figure figure, bool has_frames) {
    const char *name = has_frames ? figures[figure].with_frames : figures[figure].without_frames;
    for (const ht_metric *metric = ht_recording_metrics; name && metric->name; metric++) {
        if (ht_text_equal(metric->name, name)) {
            return metric;
        }
    }
    return name ? ht_metric_named(name) : NULL;
}

static double frames_of(const ht_profile *profile) {
    return (double)ht_profile_play_ticks(profile);
}

/* Memory that shrinks is no credit against a later leak. */
static double rise_of(double growth) {
    return growth < 0 ? 0 : growth;
}

ht_site_figures ht_figures_of_site(const ht_profile *profile, const ht_profile_site *site) {
    if (!profile->has_frames) {
        return (ht_site_figures){{(double)(site->total_allocations + site->reallocs),
                                  (double)site->total_bytes, (double)site->own_peak_bytes, NAN,
                                  (double)site->leaked_bytes, NAN, NAN}};
    }
    return (ht_site_figures){{(double)(site->allocations + site->reallocs) / frames_of(profile),
                              (double)site->bytes / frames_of(profile),
                              (double)site->most_live_bytes, rise_of(site->growth_bytes_per_tick),
                              (double)site->live_bytes, (double)site->rise_bytes,
                              site->allocations_per_tick.max + site->reallocs_per_tick.max}};
}

ht_site_figures ht_figures_of_program(const ht_profile *profile) {
    const bool has_frames = profile->has_frames;
    double calls = 0;
    double bytes = 0;
    double peak = 0;
    double burst = 0;
    for (size_t index = 0; index < profile->tick_count; index++) {
        const ht_profile_tick *tick = &profile->ticks[index];
        const bool is_play = index >= profile->first_play && index <= profile->last_play;
        const bool is_whole = !has_frames && !profile->has_window;
        if (is_play || is_whole) {
            calls += (double)(tick->allocations + tick->reallocs);
            bytes += (double)tick->bytes;
            burst = fmax(burst, (double)(tick->allocations + tick->reallocs));
        }
        if (is_play || is_whole || (!profile->has_window && index < profile->first_play)) {
            peak = fmax(peak, (double)tick->peak_bytes);
        }
    }
    const double frames = has_frames ? frames_of(profile) : 1;
    return (ht_site_figures){{calls / frames, bytes / frames, peak,
                              has_frames ? rise_of(profile->growth_bytes_per_tick) : NAN, NAN, NAN,
                              has_frames ? burst : NAN}};
}

/* The amounts in the table are a frame's, and a run without frames gets those of this many. */
static ht_tolerance for_length(ht_tolerance tolerance, ht_site_figure figure,
                               const ht_profile *base) {
    if (!base->has_frames && figure <= HT_SITE_BYTES) {
        tolerance.absolute *= 256;
    }
    if (figure == HT_SITE_GROWTH) {
        tolerance.absolute = ceil(fmax(tolerance.absolute, 4 * KIB / frames_of(base)));
    }
    return tolerance;
}

ht_tolerance ht_program_tolerance(ht_site_figure figure, const ht_profile *base) {
    ht_tolerance tolerance = for_length(figures[figure].for_program, figure, base);
    /* A total also moves with the length of the run, and without frames that cannot be allowed for.
     */
    if (!base->has_frames && figure <= HT_SITE_BYTES) {
        tolerance.relative = 0.15;
    }
    /* A whole heap wanders, and it is the sites that show a small leak. */
    if (figure == HT_SITE_GROWTH && base->has_stacks) {
        const double peak = ht_figures_of_program(base).of[HT_SITE_PEAK];
        tolerance.absolute = fmax(tolerance.absolute, round(peak / 100 / frames_of(base)));
    }
    return tolerance;
}

ht_tolerance ht_site_tolerance(ht_site_figure figure, const ht_profile *base) {
    ht_tolerance tolerance = for_length(figures[figure].for_site, figure, base);
    if (figure <= HT_SITE_BYTES) {
        const double share = base->has_frames ? 0.02 : 0.04;
        tolerance.absolute =
            fmax(tolerance.absolute, round(share * ht_figures_of_program(base).of[figure]));
    }
    return tolerance;
}
