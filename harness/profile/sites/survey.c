#include "harness/profile/sites/survey.h"

#include "allocators/internal/sizes.h"
#include "traces/import/read.h"
#include "traces/ticks.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_OWN_TICKS = 1000000, MERGED_TICKS = 1000 };

static void observe(void *observer, const ht_trace_event *event) {
    ht_trace_survey *survey = observer;
    for (size_t measure = 0; measure < HT_BY_OPERATION; measure++) {
        const uint64_t tick = survey->trace.summary.elapsed[measure];
        if (tick <= MOST_OWN_TICKS) {
            ht_timeline_count(&survey->timelines[measure], tick, event);
        }
    }
}

const ht_profile_tick *ht_surveyed_ticks(const ht_trace_survey *survey, const ht_profile *profile) {
    const bool are_own = survey->measure != HT_BY_OPERATION &&
                         survey->trace.summary.elapsed[survey->measure] == profile->last_tick;
    return are_own ? survey->timelines[survey->measure].ticks : NULL;
}

static void number_ticks(ht_trace_survey *survey, ht_profile *profile) {
    const ht_trace_summary *whole = &survey->trace.summary;
    const ht_trace_measure measure = survey->measure = ht_trace_measure_of(whole);
    const uint64_t total = whole->elapsed[measure];
    if (measure == HT_BY_OPERATION || total > MOST_OWN_TICKS) {
        profile->last_tick =
            measure == HT_BY_OPERATION ? ht_trace_slice_count(whole) : MERGED_TICKS;
    } else {
        profile->last_tick = total;
        profile->has_frames = ht_trace_has_frames(whole, measure);
        ht_timeline_reach(&survey->timelines[measure], total);
    }
    profile->shutdown_tick = ht_trace_has_shutdown(whole, measure) ? profile->last_tick : 0;
    profile->phase_count = whole->phase_count;
    profile->phases = ht_allocate(whole->phase_count, sizeof *profile->phases);
    for (size_t index = 0; index < whole->phase_count; index++) {
        const ht_trace_phase *phase = &whole->phases[index];
        size_t tick = index ? profile->phases[index - 1].tick : 0;
        while (phase->elapsed[measure] >=
               ht_trace_tick_end(whole, measure, profile->last_tick, tick)) {
            tick++;
        }
        profile->phases[index] = (ht_profile_phase){ht_duplicate(phase->name.text), tick};
    }
}

static bool choose_phase(ht_profile *profile, const char *name, ht_error *error) {
    ht_guess guess = {.typed = name};
    for (size_t index = 0; index < profile->phase_count; index++) {
        const ht_profile_phase *phase = &profile->phases[index];
        if (ht_text_equal(phase->name, name)) {
            const size_t end = index + 1 < profile->phase_count ? phase[1].tick : SIZE_MAX;
            profile->first_play = ht_max(phase->tick, 1);
            profile->last_play = ht_min(ht_max(end, phase->tick + 1) - 1, profile->last_play);
            return profile->first_play <= profile->last_play ||
                   HT_FAIL(error, "the phase \"%s\" lies within %s, so it has no frames", name,
                           phase->tick ? "shutdown" : "start-up");
        }
        ht_guess_offer(&guess, phase->name);
    }
    return HT_FAIL(error, "it has no phase \"%s\"%s", name,
                   profile->phase_count ? ht_guess_hint(&guess) : "; ht_mark_phase names one");
}

/* A first phase that is named for loading is taken at its word. */
static size_t count_loading(const ht_trace_survey *survey, const ht_profile *profile) {
    const ht_profile_phase *phases = profile->phases;
    const size_t seen =
        profile->has_frames
            ? ht_count_loading_ticks(ht_surveyed_ticks(survey, profile), profile->last_play)
            : 0;
    const bool is_named = profile->phase_count > 1 && phases[0].tick <= seen + 1 &&
                          strncasecmp(phases[0].name, "load", 4) == 0 &&
                          phases[1].tick <= profile->last_play;
    return is_named && phases[1].tick > seen ? phases[1].tick - 1 : seen;
}

static bool choose_play(const ht_trace_survey *survey, ht_profile *profile,
                        const ht_profile_options *options, ht_error *error) {
    const size_t last = profile->last_play = profile->last_tick - (profile->shutdown_tick != 0);
    const bool has_ticks = options->first_tick || options->last_tick;
    profile->loading_ticks = count_loading(survey, profile);
    profile->has_window = (has_ticks && !options->is_trim) || *profile->phase;
    if (*profile->phase) {
        return has_ticks ? HT_FAIL(error, "choose a phase or a window of frames, not both")
                         : choose_phase(profile, profile->phase, error);
    }
    profile->last_play = options->last_tick ? ht_min(options->last_tick, last) : last;
    profile->first_play = options->first_tick                           ? options->first_tick
                          : profile->loading_ticks < profile->last_play ? profile->loading_ticks + 1
                                                                        : 1;
    return profile->first_play <= profile->last_play ||
           HT_FAIL(error, "the window from %zu holds none of its %s, which are 1 to %zu",
                   profile->first_play, profile->has_frames ? "frames" : "slices", last);
}

static const char *program_of(const ht_call_stacks *stacks) {
    for (size_t number = 1; number <= stacks->module_count; number++) {
        const char *name = basename(stacks->modules[number].path);
        if (!ht_is_library_name(name) && !ht_is_script_module(name)) {
            return name;
        }
    }
    return "";
}

bool ht_survey_trace(ht_trace_survey *survey, ht_profile *profile, const char *path,
                     const ht_profile_options *options, ht_error *error) {
    survey->trace = (ht_trace_builder){.omits_mappings = options->omits_mappings,
                                       .wants_symbols = true,
                                       .observe = observe,
                                       .observer = survey};
    const ht_trace_summary *whole = &survey->trace.summary;
    if (!ht_trace_keep(path, error) || !ht_trace_read(path, &survey->trace, error)) {
        return false;
    }
    if (!whole->allocations) {
        return HT_FAIL(error, "%s: it holds no allocation", path);
    }
    profile->program = ht_duplicate(program_of(&survey->trace.stacks));
    profile->phase = ht_duplicate(options->phase ? options->phase : "");
    profile->is_cut_short = whole->oddities[HT_ODD_CUT_SHORT] != 0;
    profile->unseen_bytes = whole->facts[HT_FACT_UNSEEN_BYTES];
    profile->lost_processes = whole->facts[HT_FACT_LOST_PROCESSES];
    profile->larger_process_bytes = whole->facts[HT_FACT_LARGER_PROCESS_BYTES];
    profile->ending = ht_trace_end(whole);
    profile->knows_loading = true;
    profile->knows_mappings = whole->facts[HT_FACT_KNOWS_MAPPINGS] && !options->omits_mappings;
    profile->broken_calls = ht_count_broken_calls(&survey->trace.stacks);
    profile->fault_ns = whole->facts[HT_FACT_FAULT_NS];
    profile->total_allocations = whole->allocations + whole->mappings;
    number_ticks(survey, profile);
    return choose_play(survey, profile, options, error) || HT_FAIL_IN(error, "%s", path);
}

void ht_trace_survey_free(ht_trace_survey *survey) {
    ht_trace_free(&survey->trace);
    free(survey->timelines[HT_BY_MARK].ticks);
    free(survey->timelines[HT_BY_CLOCK].ticks);
}
