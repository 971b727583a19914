/* The advice that needs no trial, because the trace shows it: growth, spikes and pinned pages. */
#include "base/quantity.h"
#include "harness/judge/gaps.h"
#include "harness/profile/advice/advice_parts.h"
#include "harness/run/reduce.h"

#include <math.h>
#include <stdlib.h>

static const int FRAMES_AN_HOUR = 60 * 3600;
static const int LEAST_BYTES_AN_HOUR = 10 << 20;
static const int LEAST_BYTES = 1 << 20;

/* A slow frame is one that takes this many medians, and this much longer than one. */
static const int SLOW_MEDIANS = 2;
static const int LEAST_DELAY_NS = 1000000;

#define NEAR_PEAK 0.9

static bool is_much(const ht_profile *profile, double bytes) {
    return bytes >= LEAST_BYTES && bytes >= (double)profile->peak_bytes / 10;
}

/* Nobody can change a system library, but the line that calls it may be at fault. */
static void append_library(char **text, const ht_profile_site *site) {
    char *caller = ht_place_name(&site->caller);
    ht_append(text, " That is in the system's %s%s%s.", site->place.module,
              *site->caller.function ? ", called from " : "", *site->caller.function ? caller : "");
    free(caller);
}

/* Takes over `text`. */
static void note_library(const ht_profile *profile, const ht_habit *habit, char *text,
                         ht_advice *advice) {
    append_library(&text, &profile->sites[habit->sites[0]]);
    ht_texts_add(&advice->notes, "%s", text);
    free(text);
}

/* Says so if a site keeps all that it allocates, and allocates only now and then. */
static void append_steps(char **text, const ht_profile_site *site) {
    const double step = (double)site->bytes / (double)site->active_ticks;
    const double period = step / site->growth_bytes_per_tick;
    const double unit = pow(10, fmax(floor(log10(period)) - 1, 0));
    if (period >= 2 && !site->reallocs && site->live_bytes >= site->bytes &&
        site->survivors == site->allocations) {
        ht_append(text, " It keeps %s about every %s frames.", ht_show_bytes(round(step)).text,
                  ht_show_count(unit * round(period / unit)).text);
    }
}

static char *describe_growth(const ht_evidence *evidence, const ht_habit *habit) {
    const ht_profile *profile = &evidence->profile;
    const double rate = habit->growth_bytes_per_tick;
    const double ticks = (double)ht_profile_play_ticks(profile);
    char *text = ht_habit_subject(profile, habit);
    ht_append(&text, habit->site_count > 1 ? " grow" : " grows");
    if (profile->has_frames) {
        const ht_profile_site *site = &profile->sites[habit->sites[0]];
        ht_append(&text, " by %s a frame", ht_show_bytes(ht_round_growth(rate)).text);
        if (site->growth_first_tick) {
            ht_append(&text, " from frame %s", ht_show_count((double)site->growth_first_tick).text);
        }
        ht_append(&text, ", with no sign of stopping: %s an hour at 60 Hz.",
                  ht_show_bytes(rate * FRAMES_AN_HOUR).text);
        if (habit->site_count == 1) {
            append_steps(&text, site);
        }
    } else {
        ht_append(
            &text, " through the whole run, by %s for every 1,000 allocations, to %s.",
            ht_show_bytes(round(1000 * rate * ticks / fmax((double)profile->allocations, 1))).text,
            ht_show_bytes((double)habit->live_bytes).text);
    }
    return text;
}

/* Whatever a budget would count is mentioned, however slow. */
static void note_other_growth(const ht_profile *profile, bool has_told, ht_advice *advice) {
    const ht_profile_site *leader = NULL;
    const ht_growth sure = ht_program_growth(profile, HT_TREND_GROWING, &leader);
    char *name = leader ? ht_place_name(&leader->place) : NULL;
    if (sure.bytes_per_tick > 0 && !has_told) {
        ht_texts_add(
            &advice->notes, "The heap grows by %s a frame from frame %s%s%s: %s an hour at 60 Hz.",
            ht_show_bytes(ht_round_growth(sure.bytes_per_tick)).text,
            ht_show_count(fmax((double)sure.first_tick, 1)).text, name ? ", chiefly in " : "",
            name ? name : "", ht_show_bytes(sure.bytes_per_tick * FRAMES_AN_HOUR).text);
    }
    free(name);
    const ht_growth unsure = ht_program_growth(profile, HT_TREND_UNDECIDED, &leader);
    if (unsure.bytes_per_tick * FRAMES_AN_HOUR >= LEAST_BYTES_AN_HOUR) {
        name = leader ? ht_place_name(&leader->place) : NULL;
        ht_add_growth_gap(&advice->gaps, name, unsure);
        free(name);
    }
}

void ht_advise_on_growth(const ht_evidence *evidence, ht_advice *advice) {
    const ht_profile *profile = &evidence->profile;
    bool has_told = false;
    for (const ht_habit *habit = profile->habits; habit < profile->habits + profile->habit_count;
         habit++) {
        const double rate = habit->growth_bytes_per_tick;
        if (habit->kind != HT_HABIT_GROWTH ||
            !(profile->has_frames
                  ? rate * FRAMES_AN_HOUR >= LEAST_BYTES_AN_HOUR
                  : is_much(profile, rate * (double)ht_profile_play_ticks(profile)))) {
            continue;
        }
        char *text = describe_growth(evidence, habit);
        has_told = true;
        if (habit->is_own) {
            ht_advice_item *item = ht_advice_add(advice, "growth", text, rate, profile, habit);
            item->growth_bytes_per_tick = round(rate * 100) / 100;
            const double first_tick = (double)profile->sites[habit->sites[0]].growth_first_tick;
            item->tick = first_tick > 0 ? first_tick : NAN;
        } else {
            note_library(profile, habit, text, advice);
        }
    }
    if (profile->has_frames) {
        note_other_growth(profile, has_told, advice);
    }
}

/* The program's own time for a frame counts only if its frames are those of the trace. */
static double real_frame_ns(const ht_evidence *evidence, size_t tick) {
    return evidence->real.length == evidence->profile.tick_count
               ? ht_series_at(&evidence->real, HT_TICK_NS, tick)
               : NAN;
}

static char *describe_spike(const ht_evidence *evidence, const ht_habit *habit, bool is_slow) {
    const ht_profile *profile = &evidence->profile;
    const double real_ns = real_frame_ns(evidence, habit->tick);
    const ht_str96 tick = ht_show_count((double)habit->tick);
    char *subject = ht_habit_subject(profile, habit);
    char *text = NULL;
    if (!profile->has_frames) {
        ht_append(&text, "Memory spikes %.0f%% of the way through the trace",
                  100 * (double)habit->tick / (double)profile->last_tick);
    } else if (is_slow) {
        ht_append(&text, "Frame %s took %s%s", tick.text,
                  ht_show_ns(isnan(real_ns) ? profile->ticks[habit->tick].work_ns : real_ns).text,
                  isnan(real_ns) ? " while it was recorded" : "");
    } else {
        ht_append(&text, "Memory spikes in frame %s", tick.text);
    }
    if (habit->is_large) {
        ht_append(&text, ": %s allocated and freed %s.", subject,
                  ht_show_bytes((double)habit->rise_bytes).text);
    } else if (habit->tick_frees > 2 * habit->tick_calls) {
        ht_append(&text, ": %s objects from %s were freed.",
                  ht_show_count((double)habit->tick_frees).text, subject);
    } else {
        ht_append(&text, ": %s allocated %s, in %s call%s.", subject,
                  ht_show_bytes((double)habit->tick_bytes).text,
                  ht_show_count((double)habit->tick_calls).text, habit->tick_calls == 1 ? "" : "s");
    }
    if (habit->spike_count > 1) {
        ht_append(&text, " It is the worst of %s such spikes.",
                  ht_show_count((double)habit->spike_count).text);
    }
    free(subject);
    return text;
}

static bool is_behind_peak(const ht_profile *profile, const ht_habit *habit) {
    return (double)profile->ticks[habit->tick].peak_bytes >=
           NEAR_PEAK * (double)profile->peak_bytes;
}

static void advise_spike(const ht_evidence *evidence, const ht_habit *habit, ht_advice *advice) {
    const ht_profile *profile = &evidence->profile;
    /* The recorder slows most the frames that allocate most, so the program has the last word. */
    const double real_ns = real_frame_ns(evidence, habit->tick);
    const double median_ns = evidence->median_frame_ns;
    const double slow_ns = fmax(SLOW_MEDIANS * median_ns, median_ns + LEAST_DELAY_NS);
    const bool is_slow =
        profile->has_frames && (isnan(real_ns) ? habit->is_slow : real_ns >= slow_ns);
    /* With no frame to hold up, a spike matters only if it makes the program need more memory. */
    const bool is_large = habit->is_large && is_much(profile, (double)habit->rise_bytes) &&
                          (profile->has_frames || is_behind_peak(profile, habit));
    const ht_profile_site *site = &profile->sites[habit->sites[0]];
    const bool makes_peak = is_large && is_behind_peak(profile, habit);
    if (habit->is_own ? is_slow || is_large : makes_peak && *site->caller.function) {
        const double bytes = (double)(habit->is_large ? habit->rise_bytes : habit->tick_bytes);
        char *text = describe_spike(evidence, habit, is_slow);
        if (!habit->is_own) {
            append_library(&text, site);
        }
        ht_advice_item *item = ht_advice_add(advice, "spike", text, bytes, profile, habit);
        item->tick = (double)habit->tick;
        item->tick_ns = round(real_ns);
        item->bytes = bytes;
    } else if (makes_peak) {
        note_library(profile, habit, describe_spike(evidence, habit, false), advice);
    }
}

void ht_advise_on_spikes(const ht_evidence *evidence, ht_advice *advice) {
    const ht_profile *profile = &evidence->profile;
    for (size_t index = 0; index < profile->habit_count; index++) {
        if (profile->habits[index].kind == HT_HABIT_SPIKE) {
            advise_spike(evidence, &profile->habits[index], advice);
        }
    }
}

void ht_note_pinning(const ht_evidence *evidence, ht_advice *advice) {
    const ht_profile *profile = &evidence->profile;
    for (const ht_habit *habit = profile->habits; habit < profile->habits + profile->habit_count;
         habit++) {
        if (habit->kind == HT_HABIT_PINNING && habit->is_own &&
            habit->pinned_bytes >= LEAST_BYTES) {
            char *subject = ht_habit_subject(profile, habit);
            ht_texts_add(
                &advice->notes,
                "%s survivors from %s hold %s, and may keep %s of pages in use. That is an "
                "estimate; allocating them apart from the rest would free those pages.",
                ht_show_count((double)habit->survivors).text, subject,
                ht_show_bytes((double)habit->live_bytes).text,
                ht_show_bytes((double)habit->pinned_bytes).text);
            free(subject);
        }
    }
}
