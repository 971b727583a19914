#include "base/formats/terminal.h"
#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/quantity.h"
#include "harness/cli/profile_request.h"
#include "harness/measure/describe/describe.h"
#include "harness/profile/advice/retention.h"
#include "harness/profile/growth_facts.h"
#include "harness/profile/recording_steps.h"
#include "harness/profile/scenario_files.h"
#include "harness/profile/sites/profile_json.h"
#include "harness/run/case_spread.h"
#include "harness/run/store/fields.h"

#include <math.h>
#include <stdlib.h>

/* Rounds of the replay are added for this long. Past the second time, the program gets few. */
#define REPLAY_EXTRA_NS (4 * HT_SECOND_NS)
#define HURRY_NS (45 * HT_SECOND_NS)

/* Enough of the program's passes for its frame times to be medians. */
enum { FEW_PASSES = 3 };

typedef struct {
    const ht_profile_request *request;
    ht_run run;
    ht_profile profile;
    char *name;
    char *program_key;
    char *trace_path;
    ht_pairs habit_of_route;
    uint64_t start_ns;
} profiling;

static char *path_in_run(const profiling *state, const char *name, const char *suffix) {
    return ht_format("%s/%s%s", state->run.folder, name, suffix);
}

/* Takes over `name`. */
static void take_name(profiling *state, char *name) {
    state->name = name;
    state->program_key = ht_format("%s-program", name);
    state->trace_path = path_in_run(state, name, ".trace");
}

static bool take_profile(profiling *state, const char *trace_path, ht_progress *progress,
                         ht_error *error) {
    char *path = path_in_run(state, HT_PROFILE_FILE, "");
    bool is_done = false;
    ht_progress_stage(progress, "looking for habits in the trace");
    if (ht_is_file(path)) {
        is_done = ht_profile_read(&state->profile, path, error);
    } else if (ht_profile_make(&state->profile, trace_path, &state->request->options, error)) {
        is_done = ht_profile_write(&state->profile, path, error);
    } else {
        error->is_bad_input = true;
    }
    free(path);
    return is_done;
}

static bool profile_program(profiling *state, ht_progress *progress, ht_error *error) {
    const ht_profile_request *request = state->request;
    take_name(state, ht_command_name(&request->subject->program.arguments));
    ht_recording recording = request->recording;
    recording.path = state->trace_path;
    return ht_record_for_profile(&state->run, request->subject, &recording, request->is_once,
                                 progress, error) &&
           take_profile(state, state->trace_path, progress, error);
}

/* The program that it records names a trace, so that all of one program's profiles share a key. */
static bool profile_trace(profiling *state, ht_progress *progress, ht_error *error) {
    const ht_scenario_source *subject = state->request->subject;
    const char *path = ht_setting_text(&subject->settings, HT_TOP, "trace");
    if (!take_profile(state, path, progress, error)) {
        return false;
    }
    const char *program = state->profile.program;
    char *name = *program || subject->folder ? ht_path_stem(*program ? program : path)
                                             : ht_duplicate(subject->name);
    ht_text_make_printable(name);
    take_name(state, name);
    return ht_file_copy(path, state->trace_path, error);
}

static bool record_and_profile(profiling *state, ht_error *error) {
    ht_progress progress = ht_progress_start(1);
    progress.is_silent = state->request->is_once && ht_is_terminal(stderr);
    const bool is_done = (state->request->subject->program.path ? profile_program : profile_trace)(
        state, &progress, error);
    ht_progress_end(&progress);
    return is_done;
}

/* Saves the scenario, and plans it as `heaptick run` would. Takes over `text`. */
static bool save_and_plan(const profiling *state, const char *key, char *text,
                          const ht_texts *backends, ht_plan *plan, ht_error *error) {
    char *path = path_in_run(state, key, ".ini");
    const ht_request request = {.scenarios = {&path, 1}, .backends = *backends};
    const bool is_done = ht_file_write(path, text, error) && ht_plan_make(plan, &request, error);
    free(path);
    free(text);
    return is_done;
}

static void keep_first_case(ht_scenario_plan *planned) {
    while (planned->backend_count > 1) {
        ht_spec_free(planned->backends[--planned->backend_count]);
    }
}

/* ---- The replay ---- */

static void annotate_replay(const void *context, const ht_scenario_source *source,
                            ht_scenario *replay) {
    (void)source;
    const profiling *state = context;
    ht_set_text(&replay->profile, HT_PROFILE_FILE);
    ht_set_text(&replay->program_scenario, state->program_key);
    replay->is_quick = state->request->is_quick;
    replay->habit_of_route = ht_pairs_copy(&state->habit_of_route);
    ht_set_recording(&replay->recording, &state->run.recording);
    ht_describe_profile_growth(&state->profile, replay);
    if (!replay->recording.is_kept && !replay->is_quick) {
        ht_texts_add(
            &replay->recording.notes,
            "No other malloc was tried, because that takes the program itself and not a trace.");
    }
}

static bool measure_replay(profiling *state, ht_error *error) {
    const ht_profile_request *request = state->request;
    ht_procedure procedure = request->procedure;
    procedure.annotate = annotate_replay;
    procedure.context = state;
    procedure.keeps_every_case = procedure.takes_one_memory_pass = true;
    procedure.extra_time_ns = REPLAY_EXTRA_NS;
    char *text = ht_replay_scenario_text(state->name, request->subject, &state->profile,
                                         &state->run.recording, &state->habit_of_route);
    ht_texts backends = {0};
    ht_texts_add(&backends, "malloc");
    for (size_t index = 0; index < state->habit_of_route.count; index++) {
        ht_texts_add(&backends, "malloc+%s", state->habit_of_route.items[index].key);
    }
    ht_plan plan = {0};
    bool is_done = save_and_plan(state, state->name, text, &backends, &plan, error);
    if (is_done) {
        ht_scenario described = ht_describe_planned(plan.scenarios);
        if (request->is_quick || *described.no_verdict) {
            keep_first_case(plan.scenarios);
        }
        ht_scenario_free(&described);
        procedure.repeats = request->is_quick && !procedure.repeats ? 1 : procedure.repeats;
        is_done = ht_measure_plan(&state->run, &request->start, &plan, &procedure, error);
    }
    ht_plan_free(&plan);
    ht_texts_free(&backends);
    return is_done;
}

/* ---- The program itself ---- */

/* A program that is too slow for the mallocs still runs a few times, to give the real frame. */
static void fit_to_time(const profiling *state, ht_scenario_plan *planned,
                        ht_recording_facts *recording, ht_procedure *procedure) {
    const double run_ns = fmin(recording->second_run_ns, recording->elapsed_ns);
    const size_t rounds = procedure->repeats ? procedure->repeats : HT_LEAST_PASSES;
    const double needed_ns = run_ns * (double)(1 + planned->backend_count * (1 + rounds));
    const double limit_ns = (double)state->request->malloc_time_ns;
    if (needed_ns > limit_ns && planned->backend_count > 1) {
        ht_texts_add(&recording->notes,
                     "No other malloc was tried, because that would take up to %.0f "
                     "minutes. Give %s.ini in this folder to \"heaptick run\" for that.",
                     fmax(ceil(needed_ns / 60e9), 2), planned->key);
        keep_first_case(planned);
    }
    if (planned->backend_count == 1 && !procedure->repeats) {
        procedure->repeats = run_ns * (2 + FEW_PASSES) > limit_ns ? 1 : FEW_PASSES;
    }
    const bool must_hurry = (double)(ht_now_ns() - state->start_ns) + needed_ns > HURRY_NS;
    procedure->extra_time_ns = (uint64_t)fmax(must_hurry ? 0 : needed_ns / 2, 2 * HT_SECOND_NS);
}

/* Plans the program again, with each cure for retention that its malloc accepts. */
static bool add_cures(const profiling *state, ht_plan *plan, ht_error *error) {
    char *path = path_in_run(state, state->program_key, ".ini");
    ht_request request = {.scenarios = {&path, 1}};
    ht_texts cures = {0};
    for (size_t index = 0; index < plan->scenarios->backend_count; index++) {
        ht_texts_add(&request.backends, "%s", plan->scenarios->backends[index]->typed);
    }
    ht_list_cures(&state->profile, &request.backends, &cures);
    for (size_t index = 0; index < cures.count; index++) {
        ht_plan alone = {0};
        const ht_request trial = {.scenarios = {&path, 1}, .backends = {&cures.items[index], 1}};
        if (ht_plan_make(&alone, &trial, error)) {
            ht_texts_add_once(&request.backends, cures.items[index]);
        }
        ht_plan_free(&alone);
    }
    bool is_done = true;
    if (cures.count) {
        ht_plan_free(plan);
        *plan = (ht_plan){0};
        is_done = ht_plan_make(plan, &request, error);
    }
    ht_texts_free(&cures);
    ht_texts_free(&request.backends);
    free(path);
    return is_done;
}

static bool measure_program(profiling *state, ht_error *error) {
    const ht_profile_request *request = state->request;
    /* This lasts only until the program's scenario joins the run. */
    ht_recording_facts *recording = &ht_run_find(&state->run, state->name)->recording;
    if (!recording->repeats || ht_run_find(&state->run, state->program_key) ||
        (request->is_quick && !ht_has_program_budget(request->subject))) {
        return true;
    }
    ht_procedure procedure = request->procedure;
    procedure.takes_one_memory_pass = !ht_has_program_budget(request->subject);
    ht_plan plan = {0};
    bool is_done = save_and_plan(
        state, state->program_key,
        ht_program_scenario_text(request->subject, &state->profile, recording),
        request->is_quick ? &(ht_texts){(char *[]){"malloc"}, 1} : &request->mallocs, &plan, error);
    is_done = is_done && (request->is_quick || add_cures(state, &plan, error));
    if (is_done) {
        fit_to_time(state, plan.scenarios, recording, &procedure);
        is_done = ht_measure_plan(&state->run, &request->start, &plan, &procedure, error);
    }
    ht_plan_free(&plan);
    if (!is_done && error->is_bad_input && !ht_is_interrupted()) {
        ht_texts_add(&ht_run_find(&state->run, state->name)->recording.notes,
                     "The program could not be run under the mallocs: %s.", error->text);
        return true;
    }
    return is_done;
}

/* ---- The whole ---- */

static bool take_steps(profiling *state, ht_error *error) {
    if (!record_and_profile(state, error) ||
        !(ht_run_find(&state->run, state->name) || measure_replay(state, error)) ||
        !(state->run.is_complete || measure_program(state, error))) {
        return false;
    }
    const ht_scenario_source *subject = state->request->subject;
    const ht_setting *code = ht_setting_find(&subject->settings, HT_TOP, "exit_code");
    for (size_t index = 0; code && index < state->run.scenario_count; index++) {
        state->run.scenarios[index].success_code = (double)code->number;
    }
    if (ht_has_program_budget(subject) && !ht_run_find(&state->run, state->program_key)) {
        ht_texts_add_once(&ht_run_find(&state->run, state->name)->not_judged,
                          "The budget limits time or memory, and the program could not be run "
                          "again to measure them.");
    }
    for (size_t index = 0; index < state->run.scenario_count; index++) {
        ht_texts_add_once(&state->run.plan.scenarios, state->run.scenarios[index].key);
    }
    return ht_complete_run(&state->run, error);
}

/* A malloc that the program fails on is a finding, and the advice tells of it. */
static bool is_replayed(const ht_scenario *scenario, const ht_case *measured) {
    (void)measured;
    return ht_is_profiled(scenario);
}

/* What came before the end is profiled all the same. */
static int check_ending(const profiling *state) {
    const ht_profile *profile = &state->profile;
    ht_error error;
    if (!state->request->subject->program.path ||
        !ht_has_failed(profile->ending, state->request->subject)) {
        return HT_EXIT_DONE;
    }
    ht_error_set(&error, "the program %s",
                 ht_show_end(profile->ending, profile->has_frames ? profile->last_tick : 0).text);
    if (!state->request->is_once) {
        ht_text_append(error.text, sizeof error.text, "; its output is in %s/" HT_OUTPUT_LOG,
                       state->run.folder);
    }
    return ht_print_error(HT_EXIT_NOT_MEASURED, &error);
}

static int stop_early(const profiling *state, const ht_error *error) {
    const int code = ht_print_error(HT_EXIT_NOT_MEASURED, error);
    if (state->trace_path && ht_is_file(state->trace_path)) {
        fprintf(stderr,
                "heaptick: the trace is saved as %s, which \"heaptick profile\" takes in place of "
                "the command%s\n",
                state->trace_path,
                error->is_bad_input ? "" : "; --resume with -o carries on from there");
    } else if (error->is_bad_input) {
        ht_run_withdraw(&state->run);
    }
    return code;
}

static int profile_and_report(profiling *state, const ht_arguments *arguments) {
    ht_error error = {0};
    if (!take_steps(state, &error)) {
        return stop_early(state, &error);
    }
    const int report_code = ht_finish_run(&state->run, arguments);
    int code = ht_measuring_exit_code(&state->run, is_replayed);
    if (code == HT_EXIT_DONE) {
        code = ht_flag_text(arguments, "enforce") ? ht_enforce_budgets(&state->run)
                                                  : check_ending(state);
    }
    return report_code ? report_code : code;
}

static int profile_command(const ht_arguments *arguments) {
    ht_profile_request request;
    profiling state = {.request = &request, .start_ns = ht_now_ns()};
    ht_error error = {0};
    ht_catch_interrupts();
    int code = HT_EXIT_USAGE;
    if (ht_profile_request_read(&request, arguments, &error) &&
        ht_open_run(&state.run, &request.start, &(ht_plan){0}, &request.procedure, arguments,
                    &error)) {
        code = profile_and_report(&state, arguments);
    } else {
        code = ht_print_error(code, &error);
    }
    ht_pairs_free(&state.habit_of_route);
    free(state.name);
    free(state.program_key);
    free(state.trace_path);
    ht_profile_free(&state.profile);
    ht_run_close(&state.run);
    ht_profile_request_free(&request);
    return code;
}

const ht_cli_command ht_profile_command = {
    .name = "profile",
    .usage = "[FLAGS] (-- COMMAND... | TRACE)",
    .summary = "Say which lines of your program to change, and what each change would buy.\n"
               "It records the program, tries each change in a replay, and runs the program under "
               "each malloc.\n"
               "The program's output goes to " HT_OUTPUT_LOG
               " in the run folder. Defaults are in brackets below.",
    .flags = ht_profile_flags,
    .most_words = SIZE_MAX,
    .run = profile_command,
};
