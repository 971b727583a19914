#include "harness/profile/advice/advice.h"

#include "base/quantity.h"
#include "harness/judge/gaps.h"
#include "harness/judge/relation.h"
#include "harness/profile/advice/advice_parts.h"
#include "harness/profile/sites/profile_json.h"
#include "harness/profile/sites/run_profile.h"
#include "harness/run/case_spread.h"
#include "harness/run/store/folder.h"
#include "traces/call_stacks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_SAVINGS = 6,
    MOST_GROWTHS = 3,
    MOST_GARBAGE = 3,
    MOST_SPIKES = 3,
    LEAST_FRAMES = 30,
    FIRST_SITES = 5
};

/* ---- The evidence ---- */

static const ht_case *if_ok(const ht_case *measured) {
    return measured && measured->is_ok ? measured : NULL;
}

static void take_real_frames(ht_evidence *evidence) {
    double *times = ht_allocate(evidence->profile.tick_count, sizeof *times);
    size_t count = 0;
    double total_ns = 0;
    for (size_t tick = evidence->profile.first_play; tick <= evidence->profile.last_play; tick++) {
        times[count] = ht_series_at(&evidence->real, HT_TICK_NS, tick);
        total_ns += isnan(times[count]) ? 0 : times[count];
        count += isnan(times[count]) ? 0 : 1;
    }
    evidence->period_ns = count ? total_ns / (double)count : NAN;
    evidence->median_frame_ns = ht_median(times, count);
    free(times);
}

static void choose_basis(ht_evidence *evidence) {
    const ht_profile *profile = &evidence->profile;
    const ht_scenario *replay = evidence->replay;
    const double last_timed =
        fmin(fmin(replay->last_timed_tick ? (double)replay->last_timed_tick : NAN,
                  replay->shutdown_tick ? (double)replay->shutdown_tick - 1 : NAN),
             (double)replay->ticks);
    evidence->timed_ticks = fmax(last_timed - (double)evidence->replay->warmup, 1);
    evidence->period_ticks = profile->has_frames ? 1 : evidence->timed_ticks;
    evidence->replay_ns = evidence->plain
                              ? ht_criterion_value(evidence->replay, evidence->plain, HT_BY_TIME) /
                                    evidence->timed_ticks * evidence->period_ticks
                              : NAN;
    if (profile->has_frames) {
        take_real_frames(evidence);
    } else {
        evidence->period_ns = evidence->as_is ? evidence->as_is->pass_ns : NAN;
    }
    if (!(evidence->period_ns > 0)) {
        evidence->basis = HT_OF_RECORDING;
        evidence->median_frame_ns = profile->work_ns.median;
        evidence->period_ns =
            profile->has_frames ? profile->work_ns.mean : replay->recording.elapsed_ns;
    }
    if (!(evidence->period_ns > 0)) {
        evidence->basis = HT_OF_REPLAY;
        evidence->period_ns = evidence->replay_ns;
    }
}

static bool gather(ht_evidence *evidence, const ht_run *run, ht_error *error) {
    if (!ht_scenario_read_profile(run, evidence->replay, &evidence->profile, error)) {
        return false;
    }
    evidence->plain = if_ok(ht_case_labelled(evidence->replay, "malloc"));
    evidence->program = ht_run_find(run, evidence->replay->program_scenario);
    evidence->as_is = if_ok(ht_case_labelled(evidence->program, "malloc"));
    if (evidence->as_is && evidence->profile.has_frames && evidence->program->has_frames &&
        !ht_case_read_series(run, evidence->as_is, &evidence->real, error)) {
        return false;
    }
    choose_basis(evidence);
    return true;
}

/* ---- The words around the items ---- */

static void append_frames(char **text, const ht_evidence *evidence) {
    const ht_profile *profile = &evidence->profile;
    ht_append(text, "%s frames", ht_show_count((double)ht_profile_play_ticks(profile)).text);
    if (profile->has_window || profile->first_play > 1) {
        ht_append(text, " (%s%s%s to %s)", profile->phase, *profile->phase ? ", " : "",
                  ht_show_count((double)profile->first_play).text,
                  ht_show_count((double)profile->last_play).text);
    }
    if (!isnan(evidence->median_frame_ns)) {
        ht_append(text, ", median %s%s", ht_show_ns(evidence->median_frame_ns).text,
                  evidence->basis == HT_OF_PROGRAM ? "" : " while recorded");
    }
    if (ht_has_uneven_frames(evidence)) {
        ht_append(text, " and mean %s", ht_show_ns(evidence->period_ns).text);
    }
}

static char *make_headline(const ht_evidence *evidence) {
    const ht_profile *profile = &evidence->profile;
    const double share = evidence->replay_ns / evidence->period_ns;
    const double each = (double)profile->allocations / (double)ht_profile_play_ticks(profile);
    char *text = NULL;
    if (profile->has_frames) {
        append_frames(&text, evidence);
        ht_append(&text, ". %s allocations a frame",
                  (each >= 10 ? ht_show_count(round(each)) : ht_str96_format("%.2g", each)).text);
    } else {
        ht_append(&text, "No frames");
        if (evidence->basis == HT_OF_PROGRAM) {
            ht_append(&text, ", and a run takes %s", ht_show_ns(evidence->period_ns).text);
        }
        ht_append(&text, ". %s allocations%s",
                  ht_show_count((double)(profile->has_window ? profile->allocations
                                                             : profile->total_allocations))
                      .text,
                  profile->has_window ? " in the chosen ticks" : "");
    }
    if (evidence->basis == HT_OF_PROGRAM && share < 1 && profile->allocations) {
        ht_append(&text, ", which take at most %s of the %s's time",
                  ht_show_rough_share(fmax(share, 0.001)).text,
                  profile->has_frames ? "frame" : "run");
    }
    ht_append(&text, ". Peak heap %s", ht_show_bytes((double)profile->peak_bytes).text);
    if (profile->has_frames && profile->peak_tick && profile->peak_tick != profile->shutdown_tick) {
        ht_append(&text, ", in frame %s", ht_show_count((double)profile->peak_tick).text);
    } else if (profile->has_frames) {
        ht_append(&text, ", in %s", profile->peak_tick ? "shutdown" : "start-up");
    }
    ht_append(&text, ".");
    return text;
}

static void note_library_share(const ht_profile *profile, ht_texts *notes) {
    const ht_profile_site *busiest = NULL;
    double count = 0;
    for (const ht_profile_site *site = profile->sites; site < profile->sites + profile->site_count;
         site++) {
        if (!site->is_own && *site->place.module) {
            busiest = busiest ? busiest : site;
            count += (double)site->allocations;
        }
    }
    if (busiest && count > (double)profile->allocations / 2) {
        ht_texts_add(notes,
                     "%.0f%% of those allocations are made by the system's libraries, such as %s, "
                     "which get no advice.",
                     floor(100 * count / (double)profile->allocations), busiest->place.module);
    }
}

/* One block that is kept all through play, and holds much of the heap, may be a heap of its own. */
static void note_own_heap(const ht_profile *profile, ht_texts *notes) {
    for (const ht_profile_site *site = profile->sites; site < profile->sites + profile->site_count;
         site++) {
        if (site->is_own && site->total_allocations == 1 && !site->pool_allocations &&
            !site->most_lent_bytes && site->live_bytes >= HT_LARGE_OBJECT_BYTES &&
            site->live_bytes >= profile->peak_bytes / 4) {
            char *name = ht_place_name(&site->place);
            ht_texts_add(notes,
                         "%s keeps one block of %s. If the program divides that up itself, "
                         "ht_mark_birth and ht_mark_death can show heaptick the objects in it.",
                         name, ht_show_bytes((double)site->live_bytes).text);
            free(name);
        }
    }
}

static bool lacks_names(const ht_evidence *evidence) {
    const ht_profile *profile = &evidence->profile;
    for (const ht_profile_site *site = profile->sites; site < profile->sites + profile->site_count;
         site++) {
        if (site->is_own && site->allocations) {
            return !site->place.line && strstr(site->place.function, "+0x");
        }
    }
    return false;
}

static void add_notes(const ht_evidence *evidence, ht_advice *advice) {
    const ht_profile *profile = &evidence->profile;
    ht_texts *notes = &advice->notes;
    ht_texts_add_all(notes, &evidence->replay->recording.notes);
    if (evidence->program && !evidence->as_is) {
        const ht_case *failed = ht_case_labelled(evidence->program, "malloc");
        ht_texts_add(notes, "The program could not be measured on its usual malloc: %s.",
                     failed ? failed->reason : "that case is missing");
    }
    if (advice->was_tried && evidence->replay->case_count > 1 && evidence->basis != HT_OF_PROGRAM) {
        ht_texts_add(notes, "%s",
                     evidence->basis == HT_OF_RECORDING
                         ? "Recording can make a program several times as slow, so the real shares "
                           "are larger than these."
                         : "The trace has no real times, so shares are of the replay, which does "
                           "nothing but allocate.");
    }
    if (profile->has_frames && !profile->has_window && profile->first_play > 1) {
        ht_texts_add(notes,
                     profile->first_play == 2
                         ? "Frame %zu is left out as loading; --frames 1- takes it in."
                         : "Frames 1 to %zu are left out as loading; --frames 1- takes them in.",
                     profile->first_play - 1);
    }
    note_library_share(profile, notes);
    note_own_heap(profile, notes);
    ht_note_pools(profile, notes);
    if (profile->broken_calls) {
        ht_texts_add(notes, "%s calls " HT_BROKEN_STACKS ".",
                     ht_show_count((double)profile->broken_calls).text);
    } else if (!profile->has_stacks) {
        ht_texts_add(notes, "The trace has no call stacks, so no site can be named or tried.");
    } else if (lacks_names(evidence)) {
        ht_texts_add(notes, "Sites show as offsets, because the program has no symbols. Build it "
                            "with -g to get functions and lines.");
    }
    if (!profile->has_frames && !isnan(evidence->replay->recording.elapsed_ns)) {
        ht_texts_add(notes,
                     "If the program has frames or turns, --tick-on or ht_mark_tick can "
                     "tell heaptick where they end. A statically linked SDL needs ht_mark_tick.");
    }
}

static bool has_too_few_rounds(const ht_evidence *evidence) {
    return evidence->plain && evidence->replay->case_count > 1 &&
           !ht_is_ranked(evidence->replay, evidence->plain);
}

static bool has_too_few_frames(const ht_profile *profile) {
    return profile->has_frames && ht_profile_play_ticks(profile) < LEAST_FRAMES;
}

static const char *conclusion_of(const ht_evidence *evidence, const ht_advice *advice,
                                 bool is_in_doubt) {
    const bool grows = evidence->profile.has_frames && evidence->profile.trend == HT_TREND_GROWING;
    if (has_too_few_frames(&evidence->profile)) {
        return "There are too few frames of play to say what is worth changing.";
    }
    if (advice->gaps.count) {
        return "No change is advised, but not everything could be judged.";
    }
    if (has_too_few_rounds(evidence)) {
        return "No change can be advised on fewer than six rounds.";
    }
    if (!advice->was_tried) {
        return evidence->profile.has_stacks && !grows
                   ? "No site grows steadily or spikes. No change was tried."
                   : "No change was tried.";
    }
    if (grows) {
        return is_in_doubt ? "The growth in the notes may be worth a change, and these timings "
                             "cannot rule out what was tried. More --repeats would narrow them."
                           : "Only the growth in the notes may be worth a change.";
    }
    return is_in_doubt ? "Nothing here is worth changing, as far as these timings can tell. More "
                         "--repeats, or a quieter machine, would narrow them."
                       : "Nothing here is worth changing.";
}

/* ---- Ranking ---- */

static int compare_items(const void *left, const void *right) {
    const double first = ((const ht_advice_item *)left)->gain;
    const double second = ((const ht_advice_item *)right)->gain;
    return (first < second) - (first > second);
}

static void free_item(ht_advice_item *item) {
    ht_texts_free(&item->details);
    ht_struct_free(item, ht_advice_fields);
}

/* Ranks the items from `first` on, and returns where the next kind starts. */
static size_t keep_best(ht_advice *advice, size_t first, size_t most, const char *kind) {
    if (advice->count > first) {
        qsort(advice->items + first, advice->count - first, sizeof *advice->items, compare_items);
    }
    if (advice->count > first + most) {
        ht_texts_add(&advice->notes, "Smaller %s that are left out here: %zu.", kind,
                     advice->count - first - most);
    }
    while (advice->count > first + most) {
        free_item(&advice->items[--advice->count]);
    }
    return advice->count;
}

static void add_observations(const ht_evidence *evidence, ht_advice *advice) {
    size_t first = advice->count;
    ht_advise_on_growth(evidence, advice);
    keep_best(advice, first, MOST_GROWTHS, "cases of growth");
    ht_advise_on_retention(evidence, advice);
    first = advice->count;
    ht_advise_on_garbage(evidence, advice);
    first = keep_best(advice, first, MOST_GARBAGE, "makers of garbage");
    ht_advise_on_spikes(evidence, advice);
    keep_best(advice, first, MOST_SPIKES, "spikes");
}

static void add_items(const ht_evidence *evidence, ht_advice *advice, bool *is_in_doubt) {
    const char *no_verdict = evidence->replay->no_verdict;
    const bool is_quick = evidence->replay->is_quick;
    advice->was_tried =
        evidence->replay->recording.trial_count ||
        (!is_quick && !*no_verdict && evidence->plain && evidence->profile.has_stacks);
    if (*no_verdict) {
        ht_texts_add(&advice->notes, "No saving is measured on this trace, because %s.",
                     no_verdict);
    }
    if (advice->was_tried) {
        ht_advise_on_changes(evidence, advice, is_in_doubt);
    }
    if (evidence->as_is && *evidence->program->no_verdict) {
        ht_texts_add(&advice->notes, "No other malloc is judged, because %s.",
                     evidence->program->no_verdict);
    } else if (evidence->as_is) {
        ht_advise_on_mallocs(evidence, advice, is_in_doubt);
    }
    keep_best(advice, 0, MOST_SAVINGS, "savings");
    ht_advise_on_plan(evidence, advice);
    add_observations(evidence, advice);
}

bool ht_advice_make(ht_advice *advice, const ht_run *run, const ht_scenario *scenario,
                    ht_error *error) {
    *advice = (ht_advice){0};
    ht_evidence evidence = {.run = run, .replay = scenario};
    const bool is_gathered = gather(&evidence, run, error);
    if (is_gathered) {
        bool is_in_doubt = false;
        advice->headline = make_headline(&evidence);
        ht_describe_ledger(&evidence.profile, advice);
        ht_add_gaps(&advice->gaps, run, scenario);
        if (has_too_few_frames(&evidence.profile)) {
            ht_texts_add(&advice->gaps, "Play has %zu frames, and advice takes at least %d.",
                         ht_profile_play_ticks(&evidence.profile), LEAST_FRAMES);
        }
        add_items(&evidence, advice, &is_in_doubt);
        add_notes(&evidence, advice);
        if (advice->was_tried) {
            ht_texts_add_all(&advice->notes, &run->warnings);
        }
        advice->conclusion =
            advice->count ? NULL : ht_duplicate(conclusion_of(&evidence, advice, is_in_doubt));
        advice->was_tried &= !has_too_few_rounds(&evidence);
        ht_text_make_printable(advice->headline);
        ht_texts_make_printable(&advice->tried);
        ht_texts_make_printable(&advice->notes);
        ht_texts_make_printable(&advice->gaps);
        for (size_t index = 0; index < advice->count; index++) {
            ht_texts_make_printable(&advice->items[index].details);
        }
    }
    ht_series_free(&evidence.real);
    ht_profile_free(&evidence.profile);
    return is_gathered;
}

/* Frees the advice. */
static void take_texts(ht_texts *lines, ht_advice *advice) {
    for (size_t index = 0; index < advice->count; index++) {
        ht_texts_add(lines, "%s", advice->items[index].text);
    }
    ht_advice_free(advice);
    ht_texts_make_printable(lines);
}

ht_texts ht_first_findings(const ht_profile *profile) {
    const ht_evidence evidence = {.profile = *profile,
                                  .basis = HT_OF_RECORDING,
                                  .period_ns = profile->work_ns.mean,
                                  .median_frame_ns = profile->work_ns.median};
    ht_texts lines = {0};
    for (size_t index = 0; index < profile->site_count && index < FIRST_SITES; index++) {
        const ht_profile_site *site = &profile->sites[index];
        char *name = ht_place_name(&site->place);
        if (site->allocations + site->reallocs) {
            ht_texts_add(&lines, "Calls in %s: %s.", name,
                         ht_show_rate(profile, (double)(site->allocations + site->reallocs)).text);
        }
        free(name);
    }
    ht_advice advice = {0};
    add_observations(&evidence, &advice);
    take_texts(&lines, &advice);
    return lines;
}

ht_texts ht_trial_findings(const ht_profile *profile, const ht_recording_facts *recording) {
    ht_texts lines = {0};
    if (recording->trial_count) {
        const ht_scenario unmeasured = {.recording = *recording};
        const double frame_ns = recording->trials->bare_frame_ns;
        const ht_evidence evidence = {.replay = &unmeasured,
                                      .profile = *profile,
                                      .period_ns = frame_ns,
                                      .median_frame_ns = frame_ns,
                                      .period_ticks = 1};
        ht_advice advice = {0};
        ht_advise_on_changes(&evidence, &advice, &(bool){false});
        take_texts(&lines, &advice);
    }
    return lines;
}

void ht_advice_free(ht_advice *advice) {
    ht_struct_free(&advice->plan, ht_advice_plan_fields);
    for (size_t index = 0; index < advice->count; index++) {
        free_item(&advice->items[index]);
    }
    free(advice->items);
    free(advice->headline);
    free(advice->ledger_line);
    free(advice->conclusion);
    ht_texts_free(&advice->tried);
    ht_texts_free(&advice->notes);
    ht_texts_free(&advice->gaps);
    *advice = (ht_advice){0};
}
