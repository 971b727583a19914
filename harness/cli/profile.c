#include "base/formats/terminal.h"
#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/quantity.h"
#include "harness/cli/profile_request.h"
#include "harness/measure/describe/describe.h"
#include "harness/measure/executors/pass_runner.h"
#include "harness/profile/advice/advice.h"
#include "harness/profile/advice/retention.h"
#include "harness/profile/growth_facts.h"
#include "harness/profile/recording_steps.h"
#include "harness/profile/scenario_files.h"
#include "harness/profile/sites/run_profile.h"
#include "harness/profile/trial/trial.h"
#include "harness/report/tables/advice.h"
#include "harness/run/case_spread.h"
#include "harness/run/store/fields.h"
#include "harness/run/store/run_json.h"

#include <math.h>
#include <stdlib.h>

/* Rounds of the replay are added for this long. */
#define REPLAY_EXTRA_NS (4 * HT_SECOND_NS)

/* Enough passes of a case that has no rival for its times to be medians. */
enum { FEW_PASSES = 3 };

typedef struct {
    const ht_profile_request *request;
    ht_run run;
    ht_profile profile;
    char *name;
    char *program_key;
    char *trace_path;
    ht_pairs habit_of_route;
    ht_progress trial_progress;
    ht_plan trial_plan;
    ht_pass_runner trial_runner; /* it is open once it has a plan */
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

/* Only a profile that is made afresh has the paths that a trial needs. */
static bool make_profile(profiling *state, const char *trace_path, ht_progress *progress,
                         ht_error *error) {
    ht_progress_stage(progress, "looking for habits in the trace");
    ht_profile_free(&state->profile);
    const bool is_made =
        ht_profile_make(&state->profile, trace_path, &state->request->options, error);
    error->is_bad_input = !is_made;
    if (is_made && !state->request->is_quick && !state->run.scenario_count) {
        ht_progress_end(progress);
        ht_early_findings_print("From the recording, before anything is tried:",
                                ht_first_findings(&state->profile), stdout);
    }
    return is_made;
}

static bool save_profile(const profiling *state, ht_error *error) {
    char *path = path_in_run(state, HT_PROFILE_FILE, "");
    const bool is_saved = (state->run.scenario_count && ht_is_file(path)) ||
                          ht_run_write_profile(&state->run, &state->profile, error);
    free(path);
    return is_saved;
}

static bool profile_program(profiling *state, ht_progress *progress, ht_error *error) {
    const ht_profile_request *request = state->request;
    take_name(state, ht_command_name(&request->subject->program.arguments));
    ht_recording recording = request->recording;
    recording.path = state->trace_path;
    bool is_replaced = false;
    if (!ht_record_for_profile(&state->run, request->subject, &recording, request->is_once,
                               progress, error)) {
        return false;
    }
    /* A first run that is not typical may lack the frames that were asked for. */
    ht_error first_error = {0};
    const bool is_made = make_profile(state, state->trace_path, progress, &first_error);
    if (!ht_check_recording(&state->run, request->subject, &recording, progress, &is_replaced,
                            error)) {
        return false;
    }
    *error = first_error;
    return is_replaced ? make_profile(state, state->trace_path, progress, error) : is_made;
}

/* The program that it records names a trace, so that all of one program's profiles share a key. */
static bool profile_trace(profiling *state, ht_progress *progress, ht_error *error) {
    const ht_scenario_source *subject = state->request->subject;
    const char *path = ht_setting_text(&subject->settings, HT_TOP, "trace");
    if (!make_profile(state, path, progress, error)) {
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
    return is_done && save_profile(state, error);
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

/* ---- The trial ---- */

/* Leaves `trial->runner` NULL if the program cannot be run as it is. The later steps say why. */
static bool open_trial(profiling *state, const char *backend, ht_trial *trial, ht_error *error) {
    ht_pass_runner *runner = &state->trial_runner;
    const bool is_open = runner->executor != NULL;
    ht_plan_free(&state->trial_plan);
    state->trial_plan = (ht_plan){0};
    const bool is_ready =
        save_and_plan(state, state->program_key,
                      ht_program_scenario_text(state->request->subject, &state->profile,
                                               &state->run.recording),
                      &(ht_texts){(char *[]){(char *)backend}, 1}, &state->trial_plan, error) &&
        (is_open || ht_runner_open(runner, state->trial_plan.scenarios,
                                   state->request->procedure.limits, trial->progress, error));
    runner->program.planned = state->trial_plan.scenarios;
    trial->profile = &state->profile;
    trial->repeats = state->request->procedure.repeats;
    trial->runner = is_ready && !runner->program.failure_count && runner->traits.times_ticks
                        ? &runner->program
                        : NULL;
    return is_ready || (error->is_bad_input && !ht_is_interrupted());
}

static bool try_habits(profiling *state, ht_error *error) {
    ht_recording_facts *recording = &state->run.recording;
    if (!recording->repeats || recording->was_put_on_trial || state->request->is_quick ||
        !ht_has_trial_habits(&state->profile)) {
        return true;
    }
    state->trial_progress = ht_progress_start(1);
    ht_trial trial = {.progress = &state->trial_progress};
    ht_progress_stage(trial.progress, "running it as it is, before the trial");
    const uint64_t start_ns = ht_now_ns();
    bool is_done = open_trial(state, "malloc", &trial, error);
    if (is_done && trial.runner) {
        recording->second_run_ns = fmin(recording->second_run_ns, (double)(ht_now_ns() - start_ns));
        is_done = ht_try_habits(&trial, recording, error);
    }
    ht_progress_end(trial.progress);
    ht_early_findings_print("From the trial, while the rest is measured:",
                            ht_trial_findings(&state->profile, recording), stdout);
    recording->was_put_on_trial = is_done;
    return is_done && ht_run_save(&state->run, error);
}

static bool try_plan(profiling *state, ht_error *error) {
    ht_scenario *replay = ht_run_find(&state->run, state->name);
    if (!replay->recording.trial_count) {
        return true;
    }
    ht_advice advice;
    bool is_done = ht_advice_make(&advice, &state->run, replay, error);
    if (is_done && advice.plan.piece_count > 1) {
        size_t habits[HT_MOST_LANES];
        size_t count = 0;
        const char *backend = "malloc";
        for (size_t index = 0; index < advice.plan.piece_count; index++) {
            const ht_advice_item *item = &advice.items[advice.plan.pieces[index]];
            if (item->site_count) {
                habits[count++] = item->habit;
            } else {
                backend =
                    ht_case_labelled(ht_run_find(&state->run, state->program_key), item->backend)
                        ->backend;
            }
        }
        state->trial_progress = ht_progress_start(1);
        ht_trial trial = {.progress = &state->trial_progress};
        is_done = open_trial(state, backend, &trial, error) &&
                  (!trial.runner || ht_try_plan(&trial, habits, count, &replay->recording, error));
        ht_progress_end(trial.progress);
    }
    ht_advice_free(&advice);
    return is_done;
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
    procedure.race = HT_RACE_OF_ROUTES;
    procedure.takes_one_memory_pass = true;
    procedure.extra_time_ns = REPLAY_EXTRA_NS;
    char *text = ht_replay_scenario_text(state->name, request->subject, &state->profile,
                                         &state->run.recording, &state->habit_of_route);
    ht_texts backends = {0};
    ht_texts_add(&backends, "malloc");
    for (size_t index = 0; index < state->habit_of_route.count; index++) {
        const ht_pair *route = &state->habit_of_route.items[index];
        if (!ht_was_tried(&state->run.recording, &state->profile, (size_t)route->number)) {
            ht_texts_add(&backends, "malloc+%s", route->key);
        }
    }
    ht_plan plan = {0};
    bool is_done = save_and_plan(state, state->name, text, &backends, &plan, error);
    if (is_done) {
        ht_scenario described = ht_describe_planned(plan.scenarios);
        if (request->is_quick || *described.no_verdict || backends.count == 1) {
            keep_first_case(plan.scenarios);
        }
        ht_scenario_free(&described);
        if (!procedure.repeats && plan.scenarios->backend_count == 1) {
            procedure.repeats = request->is_quick ? 1 : FEW_PASSES;
        }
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
    const size_t rounds = procedure->repeats ? procedure->repeats : HT_USUAL_ROUNDS;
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
    procedure->extra_time_ns = (uint64_t)fmax(needed_ns / 2, 2 * HT_SECOND_NS);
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
    procedure.race = request->mallocs.count ? HT_RACE_FOR_CHOICE : HT_RACE_AGAINST_FIRST;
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
        !(ht_run_find(&state->run, state->name) ||
          (try_habits(state, error) && measure_replay(state, error))) ||
        !(state->run.is_complete || (measure_program(state, error) && try_plan(state, error)))) {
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
    profiling state = {.request = &request};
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
    if (state.trial_runner.executor) {
        ht_runner_close(&state.trial_runner);
    }
    ht_plan_free(&state.trial_plan);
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
    .summary =
        "Say which lines of your program to change, and what each change would buy.\n"
        "It records the program, tries each change inside it or in a replay, and runs it under "
        "each malloc.\n"
        "The program's output goes to " HT_OUTPUT_LOG
        " in the run folder. Defaults are in brackets below.",
    .flags = ht_profile_flags,
    .most_words = SIZE_MAX,
    .run = profile_command,
};
