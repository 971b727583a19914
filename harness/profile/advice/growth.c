/* The advice that needs no trial, because the trace shows it: growth and garbage. */
#include "base/quantity.h"
#include "harness/judge/gaps.h"
#include "harness/profile/advice/advice_parts.h"
#include "harness/run/reduce.h"

#include <math.h>
#include <stdlib.h>

static const int FRAMES_AN_HOUR = 60 * 3600;
static const int LEAST_BYTES_AN_HOUR = 10 << 20;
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

static void advise_unexplained(const ht_profile *profile, ht_advice *advice) {
    const double rate = profile->unexplained_bytes_per_tick;
    char *text = ht_format(
        "Memory that no recorded call explains grows by %s a frame from frame %s: %s an hour at 60 "
        "Hz. Look for a runtime or a library that asks the kernel directly.",
        ht_show_bytes(ht_round_growth(rate)).text,
        ht_show_count((double)profile->unexplained_first_tick).text,
        ht_show_bytes(rate * FRAMES_AN_HOUR).text);
    ht_advice_item *item = ht_advice_add(advice, "growth", text, rate, NULL, NULL);
    item->growth_bytes_per_tick = round(rate * 100) / 100;
    item->tick = (double)profile->unexplained_first_tick;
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
                  : ht_is_much_memory(profile, rate * (double)ht_profile_play_ticks(profile)))) {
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
            ht_note_library(advice, text, &profile->sites[habit->sites[0]]);
        }
    }
    if (profile->unexplained_bytes_per_tick > 0 && profile->has_frames) {
        has_told = true;
        advise_unexplained(profile, advice);
    }
    if (profile->has_frames) {
        note_other_growth(profile, has_told, advice);
    }
}

void ht_advise_on_garbage(const ht_evidence *evidence, ht_advice *advice) {
    const ht_profile *profile = &evidence->profile;
    const double ticks = (double)ht_profile_play_ticks(profile);
    for (const ht_habit *habit = profile->habits; habit < profile->habits + profile->habit_count;
         habit++) {
        if (habit->kind == HT_HABIT_GARBAGE) {
            const double bytes = round((double)habit->bytes / ticks);
            char *text = ht_habit_subject(profile, habit);
            ht_append(&text,
                      " make%s %s of garbage a frame (allocations: %s). Reuse those objects, to "
                      "spare the collector.",
                      habit->site_count > 1 ? "" : "s", ht_show_bytes(bytes).text,
                      ht_show_rate(profile, (double)habit->calls).text);
            ht_advice_item *item = ht_advice_add(advice, "garbage", text, bytes, profile, habit);
            item->bytes = bytes;
            if (profile->sites[habit->sites[0]].pool_allocations) {
                ht_texts_add(&item->details,
                             "LuaJIT is recorded with its compiler off. Compiled "
                             "code may do without objects that never leave a loop.");
            }
        }
    }
}
