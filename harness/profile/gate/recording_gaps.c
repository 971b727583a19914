#include "harness/profile/gate/recording_gaps.h"

#include "allocators/internal/sizes.h"
#include "base/quantity.h"
#include "harness/judge/gaps.h"
#include "traces/call_stacks.h"

#include <math.h>

static ht_coverage coverage_of(const ht_profile *profile) {
    return (ht_coverage){.end = profile->ending,
                         .frame = profile->has_frames ? profile->last_tick : 0,
                         .is_cut_short = profile->is_cut_short,
                         .lost_processes = profile->lost_processes,
                         .unseen_bytes = profile->unseen_bytes,
                         .peak_bytes = profile->peak_bytes,
                         .larger_process_bytes = profile->larger_process_bytes};
}

static bool has_lua(const ht_profile *profile) {
    bool has_any = false;
    for (size_t index = 0; index < profile->site_count; index++) {
        has_any |= ht_is_lua_site(&profile->sites[index]);
    }
    return has_any;
}

/* A build under another name is the same program if it has most of the same functions. */
static bool are_alike(const ht_profile *old, const ht_profile *new, double shared,
                      ht_texts *obstacles) {
    const size_t before = obstacles->count;
    if (!old->total_allocations || !new->total_allocations) {
        ht_texts_add(obstacles, "The %s recording holds no allocations.",
                     old->total_allocations ? "new" : "base");
    } else if (*old->program && *new->program && !ht_text_equal(old->program, new->program) &&
               shared < 0.5) {
        ht_texts_add(obstacles, "These are different programs: %s and %s.", old->program,
                     new->program);
    } else if (!old->knows_mappings && has_lua(new) && !has_lua(old)) {
        ht_texts_add(obstacles, "The base recording did not follow scripts. Record it again.");
    } else if (old->has_frames != new->has_frames) {
        ht_texts_add(obstacles, "Only the %s recording has frames.",
                     new->has_frames ? "new" : "base");
    } else if (old->has_window != new->has_window || !ht_text_equal(old->phase, new->phase) ||
               (old->has_window && !*old->phase && old->first_play != new->first_play)) {
        ht_texts_add(obstacles, "The profiles cover different frames or phases.");
    }
    return obstacles->count == before;
}

/* The new run's extra frames have only its own earlier ones to be held against. */
static void check_extra_frames(const ht_recording_side sides[2], ht_texts *obstacles) {
    static const ht_site_figure figures[] = {HT_SITE_CALLS, HT_SITE_GROWTH};
    const ht_site_figures shared = ht_figures_of_program(&sides[1].profile, NULL);
    for (size_t index = 0; sides[1].is_cut && index < HT_LENGTH(figures); index++) {
        const ht_site_figure figure = figures[index];
        const ht_metric *metric = ht_site_metric(figure, true);
        const double whole = sides[1].uncut.of[figure];
        if (whole > shared.of[figure] &&
            ht_is_beyond(ht_program_tolerance(figure, &sides[0].profile), shared.of[figure],
                         whole)) {
            ht_texts_add(
                obstacles,
                "The new run's frames after %s have nothing to be compared with, and raise "
                "its %s from %s to %s. Record the base for as long.",
                ht_show_count((double)sides[1].profile.last_play).text, metric->name,
                ht_metric_show(metric, shared.of[figure]).text, ht_metric_show(metric, whole).text);
            return;
        }
    }
}

static bool check_lengths(const ht_recording_side sides[2], ht_comparison *comparison) {
    const size_t least = ht_min(sides[0].frames, sides[1].frames);
    const size_t most = ht_max(sides[0].frames, sides[1].frames);
    const ht_profile *shorter = &sides[sides[1].frames < sides[0].frames].profile;
    const bool has_known_ends = sides[0].profile.ending.kind && sides[1].profile.ending.kind;
    const ht_str96 lengths = ht_str96_format("The frames of play went from %s to %s",
                                             ht_show_count((double)sides[0].frames).text,
                                             ht_show_count((double)sides[1].frames).text);
    if (least < HT_LEAST_GROWTH_TICKS) {
        ht_texts_add(&comparison->obstacles, "%s, and it takes %d to judge.", lengths.text,
                     HT_LEAST_GROWTH_TICKS);
        return false;
    }
    if (10 * least < most && ht_is_sound_end(shorter->ending, 0)) {
        ht_texts_add(&comparison->obstacles, "%s, so one run seems to have been cut short.",
                     lengths.text);
        return false;
    }
    if (ht_lengths_differ(&sides[0].profile, &sides[1].profile)) {
        ht_texts_add(&comparison->obstacles,
                     "%s, and the longer run cannot be trimmed, as its folder has lost its trace.",
                     lengths.text);
        return false;
    }
    if (!has_known_ends && 20 * (most - least) > most) {
        ht_texts_add(&comparison->obstacles,
                     "%s, and a trace does not say how its program ended. Record it again.",
                     lengths.text);
    } else if (sides[0].is_cut || sides[1].is_cut) {
        ht_texts_add(&comparison->notes, "%s, so only the frames that both have are judged.",
                     lengths.text);
        check_extra_frames(sides, &comparison->obstacles);
    }
    return true;
}

static void note_loading(const ht_profile *old, const ht_profile *new, ht_texts *notes) {
    if (old->has_window) {
        ht_texts_add(notes, "Only frames %zu to %zu are judged, as the profiles chose.",
                     new->first_play, new->last_play);
    } else if (old->first_play != new->first_play) {
        ht_texts_add(notes,
                     "Play starts at frame %zu in the base and %zu in the new run. The frames "
                     "before are judged as loading, by their totals and their peak.",
                     old->first_play, new->first_play);
    } else if (new->first_play > 1) {
        ht_texts_add(notes,
                     "Frames 1 to %zu are judged as loading, by their totals and their peak.",
                     new->first_play - 1);
    }
}

bool ht_check_recordings(ht_comparison *comparison, const ht_recording_side sides[2],
                         double shared) {
    const ht_profile *old = &sides[0].profile;
    const ht_profile *new = &sides[1].profile;
    const ht_coverage base = coverage_of(old);
    const ht_coverage next = coverage_of(new);
    ht_add_gaps_of_both(&comparison->obstacles, base, next);
    /* Without frames, nothing says how much of its work a base that broke off had done. */
    const bool has_no_base =
        !old->has_frames && comparison->obstacles.count && !ht_is_sound_end(base.end, 0);
    const bool can_judge = are_alike(old, new, shared, &comparison->obstacles) &&
                           (!old->has_frames || check_lengths(sides, comparison)) && !has_no_base &&
                           !ht_lacks_allocations(base) && !ht_lacks_allocations(next);
    if (old->broken_calls || new->broken_calls) {
        ht_texts_add(&comparison->notes, "Some calls " HT_BROKEN_STACKS ".");
    }
    if (sides[1].has_hidden_growth) {
        ht_texts_add(&comparison->obstacles, "The new run's mappings grow, and the base recording "
                                             "did not follow its own. Record it again.");
    } else if (sides[0].has_hidden_mappings || sides[1].has_hidden_mappings) {
        ht_texts_add(&comparison->notes,
                     "Mappings are left out, because the %s recording has none of "
                     "its own to compare. Record it again to have them judged.",
                     sides[1].has_hidden_mappings ? "base" : "new");
    }
    if (can_judge && old->has_frames) {
        note_loading(old, new, &comparison->notes);
    }
    return can_judge;
}
