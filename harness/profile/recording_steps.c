#include "harness/profile/recording_steps.h"

#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/os/process.h"
#include "base/quantity.h"
#include "harness/plan/program_plan.h"
#include "harness/program/recording/record.h"
#include "harness/run/stamps.h"
#include "harness/run/store/run_json.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Two runs are alike if neither allocates more than this many times what the other does. */
#define MOST_RATIO 1.25

typedef struct {
    ht_run *run;
    const ht_scenario_source *subject;
    ht_recording wanted; /* its path is a spare one, from which a finished trace is moved */
    const char *trace_path;
    ht_progress *progress;
    bool *is_replaced;
} session;

static void forbid_repeats(ht_recording_facts *kept, const char *reason) {
    kept->was_checked = true;
    kept->repeats = false;
    ht_texts_add(&kept->notes, "No other malloc was tried, because %s.", reason);
}

/* Free the recording even if this fails. */
static bool record(ht_recording *recording, ht_error *error) {
    unlink(recording->path);
    const bool is_done = ht_record_program(recording, error);
    error->is_bad_input = !is_done && !recording->has_run;
    return is_done;
}

/* Gives a trace a name that nothing takes from it. Returns that, to free; or NULL if there is none.
 */
static char *set_aside(const session *state, const char *path, const char *kind) {
    char *stem = ht_format("%.*s-%s", (int)(strlen(state->trace_path) - strlen(".trace")),
                           state->trace_path, kind);
    char *kept_path = ht_path_unused(stem, "trace");
    free(stem);
    if (rename(path, kept_path) != 0) {
        free(kept_path);
        return NULL;
    }
    return kept_path;
}

/* The recorder passed the signal on to the program, and now heaptick takes its own share. */
static bool is_undisturbed(int signal_number, ht_error *error) {
    if (signal_number == SIGINT || signal_number == SIGTERM || signal_number == SIGHUP) {
        raise(signal_number);
    }
    return !ht_is_interrupted() || HT_FAIL(error, "interrupted");
}

/* Makes this the recording that the run holds. */
static bool keep(const session *state, const ht_recording *recording, ht_error *error) {
    if (rename(recording->path, state->trace_path) != 0) {
        return HT_FAIL(error, "cannot write %s: %s", state->trace_path, strerror(errno));
    }
    const ht_program_end end = recording->end;
    ht_recording_facts *kept = &state->run->recording;
    /* A later run reads the input that the earlier one kept. */
    char *input = ht_duplicate(recording->input_path ? recording->input_path : "");
    ht_set_recording(kept, NULL);
    ht_set_text(&kept->input, input);
    free(input);
    kept->is_kept = true;
    kept->has_frames = recording->has_frames;
    kept->exit_code = end.kind == HT_END_EXITED ? (double)end.code : NAN;
    kept->ending = (ht_end_facts){end, ht_trace_last_frame(&recording->summary)};
    char *own_path = realpath(recording->program_path, NULL);
    if (recording->process_number || !own_path ||
        !ht_text_equal(own_path, recording->modules.items[0])) {
        ht_set_text(&kept->process, recording->program.text);
        kept->process_number = recording->process_number;
    }
    free(own_path);
    ht_add_stamp(&kept->files, recording->program_path);
    for (size_t index = 0; index < recording->modules.count; index++) {
        ht_add_stamp(&kept->files, recording->modules.items[index]);
    }
    kept->elapsed_ns = (double)recording->elapsed_ns;
    kept->allocations = (double)recording->summary.allocations;
    kept->missed_tick_function = recording->has_missed_tick_function;
    for (size_t index = 0; index < recording->notes.count; index++) {
        ht_texts_add(&kept->notes, "From the recorder: %s.", recording->notes.items[index]);
    }
    return true;
}

/* ---- The first run ---- */

static int input_events(void) {
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    poll(&input, 1, 0);
    return input.revents;
}

/* A file on standard input can be read again, and a terminal is withheld, since the program's
 * output is. Returns NULL for a pipe that may yet bring something; free the rest. */
static char *choose_input(void) {
    struct stat status = {0};
    fstat(STDIN_FILENO, &status);
    const bool is_pipe = S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode);
    return S_ISREG(status.st_mode)                ? realpath("/proc/self/fd/0", NULL)
           : is_pipe && input_events() != POLLHUP ? NULL
                                                  : ht_duplicate("/dev/null");
}

bool ht_has_failed(ht_program_end end, const ht_scenario_source *subject) {
    const ht_setting *code = ht_setting_find(&subject->settings, HT_TOP, "exit_code");
    return end.kind != HT_END_INTERRUPTED &&
           !ht_is_sound_end(end, code ? (uint64_t)code->number : end.code);
}

static void judge_first(const session *state, const ht_recording *first, bool has_used_input,
                        ht_recording_facts *kept) {
    const bool was_stopped = first->end.kind == HT_END_STOPPED;
    if (first->is_attended) {
        forbid_repeats(kept, "--once was given");
    } else if (first->end.kind == HT_END_INTERRUPTED) {
        forbid_repeats(kept, "the program was stopped by hand");
    } else if (ht_has_failed(first->end, state->subject) &&
               (first->has_frames || first->end.kind != HT_END_EXITED)) {
        forbid_repeats(kept, "the program did not end well");
    } else if (has_used_input) {
        forbid_repeats(kept, "the program's input came through a pipe, and cannot be read again");
    } else if (was_stopped && !first->has_frames) {
        forbid_repeats(kept,
                       "the program has neither frames nor an end, so its runs cannot be compared");
    } else if (was_stopped) {
        kept->was_checked = kept->repeats = true;
    }
}

/* A recording that heaptick did not live to finish stays. Only a run that cannot be repeated is
 * profiled from it. */
static bool take_unfinished(const session *state, bool is_once, ht_error *error) {
    if (is_once && rename(state->wanted.path, state->trace_path) == 0) {
        state->run->recording.is_kept = true;
        forbid_repeats(&state->run->recording, "--once was given");
        return ht_run_save(state->run, error);
    }
    free(set_aside(state, state->wanted.path, "cut"));
    return !ht_is_file(state->wanted.path) ||
           HT_FAIL(error, "cannot rename %s: %s", state->wanted.path, strerror(errno));
}

static bool record_first(const session *state, bool is_once, ht_error *error) {
    const char *stated = state->subject->program.input_path;
    char *input = stated ? realpath(stated, NULL) : is_once ? NULL : choose_input();
    const bool had_input = input_events();
    ht_recording first = state->wanted;
    first.input_path = input;
    first.is_attended = is_once;
    first.output_path = is_once ? NULL : first.output_path;
    ht_progress_stage(state->progress,
                      "recording (Ctrl-C or --duration ends a program that never does)");
    const bool is_kept =
        record(&first, error) &&
        (first.is_saved || HT_FAIL(error, "%s allocated nothing, and ended with code %d",
                                   first.program.text, first.exit_code)) &&
        keep(state, &first, error);
    if (is_kept) {
        judge_first(state, &first, !input && (had_input || input_events()), &state->run->recording);
    }
    ht_recording_free(&first);
    free(input);
    return is_kept && ht_run_save(state->run, error) &&
           is_undisturbed(first.signal_number == SIGINT ? 0 : first.signal_number, error);
}

/* Without frames, nothing shows that a program that gave an error code did its work. */
static bool check_ending(const session *state, const ht_recording_facts *kept, bool is_once,
                         ht_error *error) {
    const double code = kept->exit_code;
    if (!isnan(code) && !kept->has_frames &&
        code != (double)ht_setting_number(&state->subject->settings, HT_TOP, "exit_code")) {
        return HT_FAIL(error,
                       "the program ended with code %.0f (if that means success, add --exit-code "
                       "%.0f)%s%s",
                       code, code, is_once ? "" : "; its output is in ",
                       is_once ? "" : state->wanted.output_path);
    }
    if (kept->missed_tick_function) {
        ht_error_set(error,
                     "--tick-on: the program never called %s as a function of another module (\"nm "
                     "-D -u\" lists its imports)",
                     state->wanted.tick_function);
        error->is_bad_input = true;
        return false;
    }
    return true;
}

/* ---- The later ones ---- */

static bool are_alike(double first, double second) {
    return fmax(first, second) <= MOST_RATIO * fmin(first, second);
}

/* Sets `count` to its allocations, or to NaN if it did not end as the first did. A game that waits
 * for its player would never end, so there is a limit. */
static bool run_again(const ht_recording_facts *kept, ht_recording *again, double *count,
                      ht_error *error) {
    const char *input = kept->input;
    again->input_path = *input ? input : "/dev/null";
    again->output_path = "/dev/null";
    again->duration_ns = 3 * (uint64_t)kept->elapsed_ns + 5 * HT_SECOND_NS;
    const bool is_done = record(again, error);
    *count = is_done && again->is_saved && again->end.kind == HT_END_EXITED &&
                     (double)again->end.code == kept->exit_code
                 ? (double)again->summary.allocations
                 : NAN;
    return is_undisturbed(again->signal_number, error);
}

/* The first trace gives way only to one that agrees with the run before it. */
static bool record_third(const session *state, ht_recording_facts *kept, double second_count,
                         ht_error *error) {
    const double first_count = kept->allocations;
    ht_recording third = state->wanted;
    double count = NAN;
    ht_progress_stage(state->progress, "recording again, because the first two runs differ");
    bool is_done = run_again(kept, &third, &count, error);
    if (is_done && !isnan(count) && are_alike(count, second_count) &&
        !are_alike(count, first_count)) {
        char *first_path = set_aside(state, state->trace_path, "first");
        is_done = *state->is_replaced = keep(state, &third, error);
        ht_texts_add(&kept->notes,
                     "The first run made %s allocations and the next two about %s, as "
                     "when a cache is built. "
                     "This profile is of the third, and the first is in %s.",
                     ht_show_count(first_count).text, ht_show_count(count).text,
                     first_path ? basename(first_path) : "no file");
        free(first_path);
    } else if (is_done) {
        char *reason = ht_format(
            "the program does not repeat: it made %s allocations when it was recorded, and then %s",
            ht_show_count(first_count).text, ht_show_count(second_count).text);
        forbid_repeats(kept, reason);
        free(reason);
    }
    ht_recording_free(&third);
    return is_done;
}

static bool check_repeats(const session *state, ht_recording_facts *kept, ht_error *error) {
    ht_recording second = state->wanted;
    double count = NAN;
    second.omits_stacks = true;
    second.wrappers = NULL;
    ht_progress_stage(state->progress,
                      "running it again, to see whether it repeats (--once would not)");
    bool is_done = run_again(kept, &second, &count, error);
    if (is_done && isnan(count)) {
        forbid_repeats(kept, second.end.kind == HT_END_STOPPED || second.end.kind == HT_END_HUNG
                                 ? "the program did not end by itself when it was run again"
                                 : "the program ended differently when it was run again");
    } else if (is_done && !are_alike(count, kept->allocations)) {
        is_done = record_third(state, kept, count, error);
    }
    ht_recording_free(&second);
    if (is_done && !kept->was_checked) {
        kept->was_checked = kept->repeats = true;
        kept->second_run_ns = (double)second.elapsed_ns;
    }
    return is_done && ht_run_save(state->run, error);
}

static session open_session(ht_run *run, const ht_scenario_source *subject,
                            const ht_recording *wanted, ht_progress *progress) {
    session state = {run, subject, *wanted, wanted->path, progress, NULL};
    state.wanted.path = ht_format("%s.part", wanted->path);
    state.wanted.owns_processes = true;
    state.wanted.output_path = ht_format("%s/" HT_OUTPUT_LOG, run->folder);
    state.wanted.command = subject->program.arguments.items;
    state.wanted.program_path = subject->program.path;
    state.wanted.folder = subject->program.folder;
    state.wanted.variables = &subject->program.variables;
    state.wanted.tick_function = ht_setting_text(&subject->settings, HT_TOP, "tick_on");
    state.wanted.duration_ns = ht_setting_size(&subject->settings, HT_TOP, "duration");
    state.wanted.most_frames = subject->ticks == HT_DEFAULT_PROGRAM_TICKS ? 0 : subject->ticks;
    return state;
}

static void close_session(const session *state) {
    if (state->run->recording.is_kept) {
        unlink(state->wanted.path);
    }
    free((char *)state->wanted.path);
    free((char *)state->wanted.output_path);
}

bool ht_record_for_profile(ht_run *run, const ht_scenario_source *subject,
                           const ht_recording *wanted, bool is_once, ht_progress *progress,
                           ht_error *error) {
    const session state = open_session(run, subject, wanted, progress);
    const ht_recording_facts *kept = &run->recording;
    bool is_done =
        kept->is_kept || !ht_is_file(state.wanted.path) || take_unfinished(&state, is_once, error);
    is_done = is_done && (kept->is_kept || record_first(&state, is_once, error)) &&
              check_ending(&state, kept, is_once, error);
    if (!kept->is_kept && error->is_bad_input) {
        unlink(state.wanted.output_path);
    }
    close_session(&state);
    return is_done;
}

bool ht_check_recording(ht_run *run, const ht_scenario_source *subject, const ht_recording *wanted,
                        ht_progress *progress, bool *is_replaced, ht_error *error) {
    session state = open_session(run, subject, wanted, progress);
    state.is_replaced = is_replaced;
    const bool is_done =
        run->recording.was_checked || check_repeats(&state, &run->recording, error);
    close_session(&state);
    return is_done;
}
