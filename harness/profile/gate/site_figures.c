#include "harness/profile/gate/site_figures.h"

#include "allocators/internal/sizes.h"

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
    [HT_SITE_LOADING_CALLS] = {"loading_allocations",
                               NULL,
                               {false, 0.1, 1000},
                               {false, 0.25, 1000}},
    [HT_SITE_LOADING_BYTES] = {"loading_bytes",
                               NULL,
                               {false, 0.1, 1024 * KIB},
                               {false, 0.25, 1024 * KIB}},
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

/* An older profile has a slope for every trend. */
static double rate_of(ht_trend trend, double rate) {
    return isnan(rate) || trend == HT_TREND_GROWING || trend == HT_TREND_UNDECIDED ? rate : 0;
}

bool ht_goes_by_clock(const ht_profile *profile, const ht_profile_site *site) {
    const uint64_t calls =
        site->side_loading.calls + site->side_play.calls + site->side_shutdown.calls;
    const uint64_t bytes =
        site->side_loading.bytes + site->side_play.bytes + site->side_shutdown.bytes;
    return profile->has_frames && calls && (double)site->side_ticks < 0.9 * frames_of(profile) &&
           (10 * calls >= site->loading.calls + site->allocations + site->reallocs ||
            10 * bytes >= site->loading.bytes + site->bytes);
}

/* A window of the user's leaves the loading out. */
static ht_site_figures with_loading(ht_site_figures sums, const ht_profile *profile,
                                    const ht_profile_site *site, bool goes_by_clock) {
    ht_call_sum loading = !profile->has_window ? site->loading
                          : goes_by_clock      ? site->side_loading
                                               : (ht_call_sum){0};
    if (goes_by_clock) {
        sums.of[HT_SITE_CALLS] =
            fmax(sums.of[HT_SITE_CALLS] - (double)site->side_play.calls / frames_of(profile), 0);
        sums.of[HT_SITE_BYTES] =
            fmax(sums.of[HT_SITE_BYTES] - (double)site->side_play.bytes / frames_of(profile), 0);
        loading.calls += site->side_play.calls + site->side_shutdown.calls;
        loading.bytes += site->side_play.bytes + site->side_shutdown.bytes;
    }
    sums.of[HT_SITE_LOADING_CALLS] += profile->knows_loading ? (double)loading.calls : NAN;
    sums.of[HT_SITE_LOADING_BYTES] += profile->knows_loading ? (double)loading.bytes : NAN;
    return sums;
}

ht_site_figures ht_figures_of_site(const ht_profile *profile, const ht_profile_site *site,
                                   bool goes_by_clock) {
    if (!profile->has_frames) {
        /* Where the exit finds another thread's work is chance, so that is judged by its peak. */
        const uint64_t side_calls =
            site->side_loading.calls + site->side_play.calls + site->side_shutdown.calls;
        const bool has_ended = ht_is_sound_end(profile->ending, profile->ending.code) &&
                               2 * side_calls <= site->total_allocations;
        return (ht_site_figures){{(double)(site->total_allocations + site->reallocs),
                                  (double)site->total_bytes, (double)site->own_peak_bytes, NAN,
                                  has_ended ? (double)site->leaked_bytes : NAN, NAN, NAN, NAN,
                                  NAN}};
    }
    ht_site_figures own = {
        {(double)(site->allocations + site->reallocs) / frames_of(profile),
         (double)site->bytes / frames_of(profile),
         (double)(goes_by_clock ? site->own_peak_bytes
                                : ht_max(site->most_live_bytes,
                                         profile->has_window ? 0 : site->loading_peak_bytes)),
         rate_of(site->trend, site->growth_bytes_per_tick)}};
    if (!goes_by_clock) {
        own.of[HT_SITE_KEPT] = (double)site->live_bytes;
        own.of[HT_SITE_SPIKE] = (double)site->rise_bytes;
        own.of[HT_SITE_BURST] = site->allocations_per_tick.max + site->reallocs_per_tick.max;
    }
    return with_loading(own, profile, site, goes_by_clock);
}

static bool has_any(const ht_profile *profile, const bool *goes_by_clock) {
    bool has_one = false;
    for (size_t index = 0; goes_by_clock && index < profile->site_count; index++) {
        has_one |= goes_by_clock[index];
    }
    return has_one;
}

ht_site_figures ht_figures_of_program(const ht_profile *profile, const bool *goes_by_clock) {
    const bool has_frames = profile->has_frames;
    const bool has_clocked_sites = has_any(profile, goes_by_clock);
    double calls = 0;
    double bytes = 0;
    double peak = 0;
    double burst = 0;
    for (size_t index = 0; index < profile->tick_count; index++) {
        const ht_profile_tick *tick = &profile->ticks[index];
        const bool is_play = index >= profile->first_play && index <= profile->last_play;
        const bool is_whole = !has_frames && !profile->has_window;
        if (is_play || is_whole) {
            const double own_calls = (double)(tick->allocations + tick->reallocs);
            calls += own_calls;
            bytes += (double)tick->bytes;
            burst = fmax(burst, own_calls - (has_clocked_sites ? (double)tick->side_calls : 0));
        }
        if (is_play || is_whole || (!profile->has_window && index < profile->first_play)) {
            peak = fmax(peak, (double)tick->peak_bytes);
        }
    }
    if (!has_frames) {
        return (ht_site_figures){{calls, bytes, peak, NAN, NAN, NAN, NAN, NAN, NAN}};
    }
    ht_site_figures whole = {{calls / frames_of(profile), bytes / frames_of(profile), peak,
                              rate_of(profile->trend, profile->growth_bytes_per_tick), NAN, NAN,
                              burst}};
    for (size_t index = 0; index < profile->site_count; index++) {
        whole = with_loading(whole, profile, &profile->sites[index],
                             has_clocked_sites && goes_by_clock[index]);
    }
    return whole;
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
        const double peak = ht_figures_of_program(base, NULL).of[HT_SITE_PEAK];
        tolerance.absolute = fmax(tolerance.absolute, round(peak / 100 / frames_of(base)));
    }
    return tolerance;
}

ht_tolerance ht_site_tolerance(ht_site_figure figure, const ht_profile *base,
                               const ht_site_figures *program) {
    ht_tolerance tolerance = for_length(figures[figure].for_site, figure, base);
    if (figure <= HT_SITE_BYTES) {
        const double share = base->has_frames ? 0.02 : 0.04;
        tolerance.absolute = fmax(tolerance.absolute, round(share * program->of[figure]));
    }
    return tolerance;
}
