/* The advice on single frames: hitches, and brief peaks of memory. */
#include "base/memory.h"
#include "base/quantity.h"
#include "harness/profile/advice/hitch_cause.h"

#include <math.h>
#include <stdlib.h>

/* A slow frame is one that takes this many medians, and this much longer than one. */
static const int SLOW_MEDIANS = 2;
static const int LEAST_DELAY_NS = 1000000;
#define NEAR_PEAK 0.9
#define MOST_CALL_NS 1000.0

enum { MOST_HITCHES = 200, MOST_NAMED_FRAMES = 3 };

static double slow_ns_beside(double median_ns) {
    return fmax(SLOW_MEDIANS * median_ns, median_ns + LEAST_DELAY_NS);
}

static void set_cause(ht_advice_item *item, const ht_hitch *hitch) {
    ht_set_text(&item->cause, ht_cause_names[hitch->cause]);
    item->cause_share = hitch->cause ? round(hitch->cause_ns / hitch->frame_ns * 100) / 100 : NAN;
}

/* ---- Those that the sites' calls show ---- */

static bool is_mass_free(const ht_habit *habit) {
    return !habit->is_large && habit->tick_frees > 2 * habit->tick_calls;
}

static char *describe_spike(const ht_evidence *evidence, const ht_habit *habit, bool is_slow) {
    const ht_profile *profile = &evidence->profile;
    const double real_ns = ht_real_frame_ns(evidence, habit->tick);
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
    } else if (is_mass_free(habit)) {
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

static void advise_spike(const ht_evidence *evidence, const ht_usual_costs *usual,
                         const ht_habit *habit, ht_advice *advice) {
    const ht_profile *profile = &evidence->profile;
    /* The recorder slows most the frames that allocate most, so the program has the last word. */
    const double real_ns = ht_real_frame_ns(evidence, habit->tick);
    const ht_hitch hitch = ht_explain_frame(evidence, usual, habit->tick);
    const bool is_slow = profile->has_frames &&
                         (isnan(real_ns) ? habit->is_slow
                                         : real_ns >= slow_ns_beside(evidence->median_frame_ns) &&
                                               (hitch.cause || !profile->knows_mappings));
    /* With no frame to hold up, a spike matters only if it makes the program need more memory. */
    const bool is_large = habit->is_large &&
                          ht_is_much_memory(profile, (double)habit->rise_bytes) &&
                          (profile->has_frames || is_behind_peak(profile, habit));
    const ht_profile_site *site = &profile->sites[habit->sites[0]];
    const bool makes_peak = is_large && is_behind_peak(profile, habit);
    if (habit->is_own ? is_slow || is_large : makes_peak && *site->caller.function) {
        const double bytes = (double)(habit->is_large ? habit->rise_bytes : habit->tick_bytes);
        char *text = describe_spike(evidence, habit, is_slow);
        if (!habit->is_own) {
            ht_append_library(&text, site);
        }
        if (is_slow) {
            ht_append_cause(&text, &hitch);
        }
        ht_advice_item *item = ht_advice_add(
            advice, "spike", text, is_slow ? hitch.frame_ns : bytes / 1e3, profile, habit);
        set_cause(item, is_slow ? &hitch : &(ht_hitch){0});
        if (!*item->cause) {
            ht_set_text(&item->cause,
                        ht_cause_names[is_mass_free(habit) ? HT_CAUSE_FREES : HT_CAUSE_ALLOCATION]);
        }
        item->tick = (double)habit->tick;
        item->tick_ns = round(real_ns);
        item->bytes = bytes;
    } else if (makes_peak) {
        char *text = describe_spike(evidence, habit, false);
        ht_note_library(advice, text, site);
    }
}

/* ---- The other slow frames ---- */

static int compare_hitches(const void *left, const void *right) {
    return HT_ORDER(((const ht_hitch *)right)->frame_ns, ((const ht_hitch *)left)->frame_ns);
}

/* One recording cannot tell the malloc's stall from the machine's, and it slows every call. So
 * without the program's own times, only the touching of large blocks is believed. */
static size_t list_hitches(const ht_evidence *evidence, const ht_usual_costs *usual,
                           ht_hitch *hitches) {
    const ht_profile *profile = &evidence->profile;
    size_t count = 0;
    for (size_t tick = profile->first_play; tick <= profile->last_play; tick++) {
        const ht_hitch hitch = ht_explain_frame(evidence, usual, tick);
        if (hitch.is_real ? hitch.frame_ns >= slow_ns_beside(evidence->median_frame_ns)
                          : hitch.cause == HT_CAUSE_FIRST_TOUCH && hitch.leader &&
                                hitch.leader->touched_bytes > 2 * hitch.leader->bytes &&
                                hitch.cause_ns >= slow_ns_beside(profile->work_ns.median)) {
            hitches[count++] = hitch;
        }
    }
    qsort(hitches, count, sizeof *hitches, compare_hitches);
    return count < MOST_HITCHES ? count : MOST_HITCHES;
}

static const char *function_of(const ht_profile *profile, const ht_hitch *hitch) {
    return hitch->leader ? profile->sites[hitch->leader->site].place.function : "";
}

static bool is_told(const ht_profile *profile, const ht_advice *advice, const ht_hitch *hitch) {
    for (const ht_advice_item *item = advice->items; item < advice->items + advice->count; item++) {
        if (ht_text_equal(item->kind, "spike") &&
            (item->tick == (double)hitch->tick ||
             (hitch->cause && ht_text_equal(item->cause, ht_cause_names[hitch->cause]) &&
              (hitch->cause >= HT_CAUSE_MALLOC ||
               ht_text_equal(item->site.function, function_of(profile, hitch)))))) {
            return true;
        }
    }
    return false;
}

static char *describe_hitch(const ht_profile *profile, const ht_hitch *hitch) {
    const ht_tick_leader *leader = hitch->leader;
    char *text =
        ht_format("Frame %s took %s%s", ht_show_count((double)hitch->tick).text,
                  ht_show_ns(hitch->frame_ns).text, hitch->is_real ? "" : " while it was recorded");
    char *name = leader ? ht_place_name(&profile->sites[leader->site].place) : NULL;
    if (leader && hitch->cause == HT_CAUSE_FIRST_TOUCH) {
        ht_append(&text, ": it first wrote to %s from %s",
                  ht_show_bytes(
                      (double)(leader->touched_bytes ? leader->touched_bytes : leader->rise_bytes))
                      .text,
                  name);
    } else if (leader && (hitch->cause == HT_CAUSE_FREES || hitch->cause == HT_CAUSE_COLLECTOR)) {
        ht_append(&text, ": %s objects from %s were freed",
                  ht_show_count((double)leader->frees).text, name);
    } else if (leader) {
        ht_append(&text, ": %s allocated %s, in %s call%s", name,
                  ht_show_bytes((double)leader->bytes).text,
                  ht_show_count((double)leader->allocations).text,
                  leader->allocations == 1 ? "" : "s");
    }
    free(name);
    ht_append(&text, ".");
    ht_append_cause(&text, hitch);
    return text;
}

static void advise_hitch(const ht_profile *profile, const ht_hitch *hitch, size_t like_count,
                         ht_advice *advice) {
    const ht_tick_leader *leader = hitch->leader;
    const ht_profile_site *site = leader ? &profile->sites[leader->site] : NULL;
    char *text = describe_hitch(profile, hitch);
    if (like_count > 1) {
        ht_append(&text, " It is the worst of %s such frames.",
                  ht_show_count((double)like_count).text);
    }
    if (site && !site->is_own) {
        ht_note_library(advice, text, site);
        return;
    }
    const ht_habit habit = {.sites = (size_t[]){leader ? leader->site : 0}, .site_count = 1};
    ht_advice_item *item =
        ht_advice_add(advice, "spike", text, hitch->frame_ns, profile, leader ? &habit : NULL);
    item->tick = (double)hitch->tick;
    item->tick_ns = hitch->is_real ? round(hitch->frame_ns) : NAN;
    item->bytes = !leader ? NAN : fmax((double)leader->touched_bytes, (double)leader->bytes);
    set_cause(item, hitch);
}

/* The calls of other threads are not timed, so a frame with many of those is not cleared. */
static void note_other_hitches(const ht_profile *profile, const ht_hitch *hitches, size_t count,
                               ht_advice *advice) {
    char *list = NULL;
    size_t named = 0;
    for (const ht_hitch *hitch = hitches; hitch < hitches + count; hitch++) {
        if (!hitch->cause &&
            (double)profile->ticks[hitch->tick].side_calls * MOST_CALL_NS < hitch->frame_ns &&
            named++ < MOST_NAMED_FRAMES) {
            ht_append(&list, "%s%s (%s)", list ? ", " : "", ht_show_count((double)hitch->tick).text,
                      ht_show_ns(hitch->frame_ns).text);
        }
    }
    if (list) {
        ht_texts_add(&advice->notes, "Memory is not what slows frame%s %s%s.", named > 1 ? "s" : "",
                     list, named > MOST_NAMED_FRAMES ? " and others" : "");
    }
    free(list);
}

static bool are_alike(const ht_profile *profile, const ht_hitch *one, const ht_hitch *other) {
    return one->cause == other->cause &&
           (one->cause >= HT_CAUSE_MALLOC ||
            ht_text_equal(function_of(profile, one), function_of(profile, other)));
}

static void advise_on_hitches(const ht_evidence *evidence, const ht_usual_costs *usual,
                              ht_advice *advice) {
    const ht_profile *profile = &evidence->profile;
    ht_hitch *hitches = ht_allocate(ht_profile_play_ticks(profile), sizeof *hitches);
    const size_t count = list_hitches(evidence, usual, hitches);
    size_t library_count = 0;
    for (const ht_hitch *hitch = hitches; hitch < hitches + count; hitch++) {
        size_t worse_count = 0;
        size_t like_count = 0;
        for (const ht_hitch *other = hitches; other < hitches + count; other++) {
            like_count += are_alike(profile, hitch, other);
            worse_count += other < hitch && are_alike(profile, hitch, other);
        }
        const bool is_library = hitch->leader && !profile->sites[hitch->leader->site].is_own;
        if (hitch->cause && !worse_count && !is_told(profile, advice, hitch) &&
            !(is_library && library_count++)) {
            advise_hitch(profile, hitch, like_count, advice);
        }
    }
    note_other_hitches(profile, hitches, count, advice);
    free(hitches);
}

void ht_advise_on_spikes(const ht_evidence *evidence, ht_advice *advice) {
    const ht_profile *profile = &evidence->profile;
    const ht_usual_costs usual = ht_usual_costs_of(evidence);
    for (size_t index = 0; index < profile->habit_count; index++) {
        if (profile->habits[index].kind == HT_HABIT_SPIKE) {
            advise_spike(evidence, &usual, &profile->habits[index], advice);
        }
    }
    if (profile->has_frames && profile->knows_mappings) {
        advise_on_hitches(evidence, &usual, advice);
    }
}
