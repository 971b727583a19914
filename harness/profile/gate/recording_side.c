#include "harness/profile/gate/recording_side.h"

#include "base/os/files.h"
#include "harness/profile/sites/profile_json.h"
#include "harness/run/store/run_json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_trace(const char *path) {
    return ht_is_file(path) && !ht_text_ends_with(path, "run.json");
}

static bool holds_profile(const char *path) {
    ht_run run;
    ht_error ignored;
    const bool holds = ht_run_open(&run, path, &ignored) && ht_profiled_scenario(&run);
    ht_run_close(&run);
    return holds;
}

bool ht_are_recordings(const char *base_path, const char *next_path) {
    return is_trace(base_path) || is_trace(next_path) ||
           (holds_profile(base_path) && holds_profile(next_path));
}

static bool open_folder(ht_recording_side *side, ht_error *error) {
    ht_run run;
    if (!ht_run_open(&run, side->path, error)) {
        return false;
    }
    const ht_scenario *scenario = ht_profiled_scenario(&run);
    side->is_profiled =
        scenario ? ht_scenario_read_profile(&run, scenario, &side->profile, error)
                 : HT_FAIL(error, "%s holds no profile, so it cannot be compared with a trace",
                           side->path);
    if (side->is_profiled) {
        char *path = ht_format("%s/%s.trace", run.folder, scenario->key);
        side->trace_path = ht_is_file(path) ? ht_duplicate(path) : NULL;
        side->name = ht_duplicate(scenario->key);
        free(path);
    }
    ht_run_close(&run);
    return side->is_profiled;
}

static bool open_trace(ht_recording_side *side, const ht_profile_options *options,
                       ht_error *error) {
    side->is_profiled = ht_profile_make(&side->profile, side->path, options, error);
    if (side->is_profiled) {
        side->trace_path = ht_duplicate(side->path);
        side->name =
            ht_duplicate(*side->profile.program ? side->profile.program : basename(side->path));
        ht_text_make_printable(side->name);
    }
    return side->is_profiled;
}

/* A trace is read as the folder beside it was. */
static void copy_options(const ht_profile *profile, ht_profile_options *options) {
    ht_texts_add_all(&options->wrappers, &profile->wrappers);
    if (*profile->phase) {
        options->phase = profile->phase;
    } else if (profile->has_window) {
        options->first_tick = profile->first_play;
        options->last_tick = profile->last_play;
    }
}

bool ht_lengths_differ(const ht_profile *one, const ht_profile *other) {
    const double frames = (double)ht_profile_play_ticks(one);
    return one->has_frames && other->has_frames &&
           fabs((double)ht_profile_play_ticks(other) - frames) > frames / 100;
}

/* Profiles its trace again, with other ticks as play. 0 leaves one to the profile. */
static bool take_play(ht_recording_side *side, size_t first, size_t last, ht_error *error) {
    const ht_profile_options options = {.wrappers = side->profile.wrappers,
                                        .first_tick = first,
                                        .last_tick = last,
                                        .omits_mappings = !side->profile.knows_mappings,
                                        .is_trim = !side->profile.has_window};
    ht_profile fresh;
    if (!ht_profile_make(&fresh, side->trace_path, &options, error)) {
        return false;
    }
    free(fresh.phase);
    fresh.phase = ht_duplicate(side->profile.phase);
    ht_profile_free(&side->profile);
    side->profile = fresh;
    return true;
}

/* An older folder's profile lacks figures, which its trace can still give. */
static bool renew(ht_recording_side *side, ht_error *error) {
    const ht_profile *profile = &side->profile;
    return profile->knows_loading || !side->trace_path ||
           take_play(side, profile->has_window ? profile->first_play : 0,
                     profile->has_window ? profile->last_play : 0, error);
}

/* A side that did not follow mappings is judged as it always was, by the malloc's blocks. */
static bool match_mappings(ht_recording_side sides[2], ht_error *error) {
    ht_recording_side *side = &sides[sides[1].profile.knows_mappings];
    ht_profile *profile = &side->profile;
    if (sides[0].profile.knows_mappings == sides[1].profile.knows_mappings || !side->trace_path) {
        return true;
    }
    for (size_t index = 0; index < profile->site_count; index++) {
        const ht_profile_site *site = &profile->sites[index];
        side->has_hidden_mappings |= site->mappings > 0;
        side->has_hidden_growth |= site->mappings && site->trend == HT_TREND_GROWING;
    }
    side->has_hidden_growth |= profile->unexplained_bytes_per_tick > 0;
    profile->knows_mappings = false;
    return take_play(side, profile->has_window ? profile->first_play : 0,
                     profile->has_window ? profile->last_play : 0, error);
}

/* A fault may be what shows a function to be a wrapper, and both sides must name the same sites. */
static bool match_wrappers(ht_recording_side sides[2], ht_error *error) {
    bool is_done = true;
    for (size_t side = 0; is_done && side < 2; side++) {
        ht_profile *profile = &sides[side].profile;
        const ht_texts *others = &sides[!side].profile.inferred_wrappers;
        const size_t count = profile->wrappers.count;
        for (size_t index = 0; sides[side].trace_path && index < others->count; index++) {
            if (!ht_texts_contain(&profile->inferred_wrappers, others->items[index])) {
                ht_texts_add_once(&profile->wrappers, others->items[index]);
            }
        }
        is_done = profile->wrappers.count == count ||
                  take_play(&sides[side], profile->has_window ? profile->first_play : 0,
                            profile->has_window ? profile->last_play : 0, error);
    }
    return is_done;
}

static double loading_calls(const ht_profile *profile) {
    double calls = 0;
    for (size_t tick = 1; tick < profile->first_play; tick++) {
        const ht_profile_tick *own = &profile->ticks[tick];
        calls += (double)(own->allocations + own->reallocs) - (double)own->side_calls;
    }
    return calls;
}

/* The same loading may take another number of frames. Otherwise the base decides where play starts,
 * so that the new side cannot pass worse frames off as loading. */
static bool match_loading(ht_recording_side sides[2], ht_error *error) {
    const ht_profile *base = &sides[0].profile;
    const ht_profile *next = &sides[1].profile;
    const bool is_alike =
        fabs(loading_calls(next) - loading_calls(base)) < loading_calls(base) / 20;
    return is_alike || base->first_play == next->first_play || base->first_play > next->last_play ||
           !base->has_frames || !next->has_frames || base->has_window || next->has_window ||
           !sides[1].trace_path || take_play(&sides[1], base->first_play, 0, error);
}

/* What happens only in the longer run's last frames has nothing to be compared with. */
static bool cut_longer(ht_recording_side sides[2], ht_error *error) {
    sides[0].frames = ht_profile_play_ticks(&sides[0].profile);
    sides[1].frames = ht_profile_play_ticks(&sides[1].profile);
    ht_recording_side *longer = &sides[sides[1].frames > sides[0].frames];
    const size_t frames = sides[sides[1].frames <= sides[0].frames].frames;
    const size_t first = longer->profile.first_play;
    if (!ht_lengths_differ(&sides[0].profile, &sides[1].profile) || !longer->trace_path) {
        return true;
    }
    longer->is_cut = true;
    longer->uncut = ht_figures_of_program(&longer->profile, NULL);
    return take_play(longer, first, first + frames - 1, error);
}

bool ht_recordings_open(ht_recording_side sides[2], char *const paths[2], const ht_texts *wrappers,
                        ht_error *error) {
    ht_profile_options options = {0};
    ht_texts_add_all(&options.wrappers, wrappers);
    sides[0] = (ht_recording_side){.path = paths[0]};
    sides[1] = (ht_recording_side){.path = paths[1]};
    bool is_open = true;
    for (ht_recording_side *side = sides; is_open && side < sides + 2; side++) {
        is_open = is_trace(side->path) || open_folder(side, error);
        if (side->is_profiled) {
            copy_options(&side->profile, &options);
        }
    }
    for (ht_recording_side *side = sides; is_open && side < sides + 2; side++) {
        is_open = side->is_profiled || open_trace(side, &options, error);
    }
    ht_texts_free(&options.wrappers);
    return is_open && renew(&sides[0], error) && renew(&sides[1], error) &&
           match_mappings(sides, error) && match_wrappers(sides, error) &&
           match_loading(sides, error) && cut_longer(sides, error);
}

void ht_recording_side_close(ht_recording_side *recording) {
    if (recording->is_profiled) {
        ht_profile_free(&recording->profile);
    }
    free(recording->trace_path);
    free(recording->name);
    *recording = (ht_recording_side){0};
}
