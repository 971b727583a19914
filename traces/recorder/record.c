#include "traces/recorder/record.h"

#include "base/os/descendants.h"
#include "base/temporary.h"
#include "traces/recorder/losses.h"
#include "traces/recorder/program.h"
#include "traces/recorder/ring_reader.h"
#include "traces/recorder/signal_relay.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_NS = 1000000, CHECK_NS = 20000000, SIGNAL_CODE_BASE = 128, EVENTS_AT_ONCE = 1024 };

/* How long what a launcher leaves running has to show that it is the program. */
#define GRACE_NS (2 * HT_SECOND_NS)

typedef struct {
    ht_recording *recording;
    ht_ring_reader reader;
    ht_process_set processes;
    ht_signal_relay relay;
    ht_descendants descendants;
    ht_output device; /* open only if the path is not a file's */
    char *file_stem;
    bool may_link; /* nothing was at the path */
    const ht_recorded_process *linked;
    pid_t child;
    uint64_t start_ns;
    uint64_t stop_ns; /* when it was first told to stop */
    uint64_t child_end_ns;
    uint64_t signal_ns; /* of the first to come after the command had ended */
    uint64_t check_ns;
    bool has_left_some;
} session;

/* ---- The file ---- */

/* Traces are written beside the path, so that the one to keep has only to be renamed. */
static bool open_output(session *state, ht_error *error) {
    const char *path = state->recording->path;
    if (ht_is_folder(path)) {
        return HT_FAIL(error, "-o: %s is a folder", path);
    }
    if (!ht_output_open(&state->device, path, error)) {
        return false;
    }
    state->file_stem = state->device.draft_path ? ht_duplicate(path)
                                                : ht_format("%s/heaptick", ht_temporary_folder());
    state->may_link = state->device.draft_path && access(path, F_OK) != 0;
    if (state->device.draft_path) {
        ht_output_discard(&state->device);
    }
    state->processes = (ht_process_set){state->recording, state->file_stem, NULL, 0, NULL};
    return true;
}

static void unlink_early_trace(session *state) {
    if (state->linked) {
        unlink(state->recording->path);
    }
    state->linked = NULL;
}

/* A trace is there if heaptick is killed: at the path if that was free, or else as a draft. */
static bool save_so_far(session *state, ht_error *error) {
    const ht_recorded_process *leader = ht_processes_leader(&state->processes);
    const ht_output *output = leader ? &leader->trace->output : NULL;
    if (output && (fflush(output->stream) != 0 || ferror(output->stream))) {
        return HT_FAIL(error, "cannot write %s: %s", state->recording->path, strerror(errno));
    }
    if (output && state->may_link && leader != state->linked) {
        unlink_early_trace(state);
        state->linked = link(output->draft_path, state->recording->path) == 0 ? leader : NULL;
    }
    return true;
}

static bool copy_to_device(session *state, const ht_output *output, ht_error *error) {
    char bytes[BUFSIZ];
    FILE *draft = fflush(output->stream) == 0 ? fopen(output->draft_path, "rbe") : NULL;
    if (!draft) {
        return HT_FAIL(error, "cannot write %s: %s", output->draft_path, strerror(errno));
    }
    while (!feof(draft) && !ferror(draft) && !ferror(state->device.stream)) {
        fwrite(bytes, 1, fread(bytes, 1, sizeof bytes, draft), state->device.stream);
    }
    fclose(draft);
    return ht_output_commit(&state->device, error);
}

static bool commit(session *state, ht_output *output, ht_error *error) {
    if (state->device.stream) {
        return copy_to_device(state, output, error);
    }
    free(output->path);
    output->path = ht_duplicate(state->recording->path);
    return ht_output_commit(output, error);
}

/* ---- The command ---- */

static void prepare_ring(session *state, const char *library) {
    ht_ring *ring = state->reader.ring;
    char *list = NULL;
    ht_add_preload(&list, library);
    ht_text_copy(ring->library, sizeof ring->library, list);
    ht_text_copy(ring->tick_function, sizeof ring->tick_function, state->recording->tick_function);
    ring->period_ns = state->recording->tick_ns;
    ring->wants_stacks = !state->recording->omits_stacks;
    free(list);
}

static bool redirect(const char *path, int flags, int stream) {
    return !path || dup2(open(path, flags | O_CLOEXEC, 0666), stream) >= 0;
}

/* Runs in the child. Returns only on failure, with errno set. */
static void become_program(const session *state, const char *program, const char *ring_path) {
    const ht_recording *recording = state->recording;
    for (size_t index = 0; recording->variables && index < recording->variables->count; index++) {
        putenv(recording->variables->items[index]);
    }
    const char *others = getenv("LD_PRELOAD");
    putenv(ht_format("LD_PRELOAD=%s%s%s", state->reader.ring->library, others ? ":" : "",
                     others ? others : ""));
    setenv(HT_RING_VARIABLE, ring_path, true);
    signal(SIGXFSZ, SIG_DFL);
    sigprocmask(SIG_SETMASK, &state->relay.old_mask, NULL);
    if (redirect(recording->input_path, O_RDONLY, STDIN_FILENO) &&
        redirect(recording->output_path, O_WRONLY | O_CREAT | O_TRUNC, STDOUT_FILENO) &&
        (!recording->output_path || dup2(STDOUT_FILENO, STDERR_FILENO) >= 0) &&
        (!recording->folder || chdir(recording->folder) == 0)) {
        execv(program, recording->command);
    }
}

static bool start(session *state, const char *program, ht_error *error) {
    const ht_str96 ring_path = ht_descriptor_path(state->reader.ring_file);
    signal(SIGCHLD, SIG_DFL);
    state->child = ht_relay_open(&state->relay) ? 1 : -1;
    if (state->child > 0) {
        state->descendants = ht_descendants_adopt(state->recording->owns_processes);
        state->start_ns = ht_now_ns();
        state->child = fork();
    }
    if (state->child == 0) {
        state->reader.ring->command_id = getpid();
        become_program(state, program, ring_path.text);
        state->reader.ring->start_errno = errno;
        _exit(EXIT_FAILURE);
    }
    return state->child > 0 || HT_FAIL(error, "cannot start %s: %s", program, strerror(errno));
}

static void reap(session *state) {
    int status = 0;
    for (pid_t id = 0; (id = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (id == state->child) {
            state->child_end_ns = ht_now_ns();
            state->recording->exit_code =
                WIFSIGNALED(status) ? SIGNAL_CODE_BASE + WTERMSIG(status) : WEXITSTATUS(status);
        }
    }
}

static bool read_until(session *state, uint64_t count, ht_error *error) {
    ht_ring_event events[EVENTS_AT_ONCE];
    for (uint64_t before = UINT64_MAX;
         state->reader.read_count < count && state->reader.read_count != before;) {
        before = state->reader.read_count;
        const size_t ready = ht_ring_read(&state->reader, events, HT_LENGTH(events));
        if (!ht_processes_take(&state->processes, events, ready, error)) {
            return false;
        }
    }
    return true;
}

/* The command may end and leave the program running, as a daemon or a launcher does. */
static bool is_running(session *state) {
    const bool is_told_to_stop = state->signal_ns && ht_now_ns() - state->signal_ns > GRACE_NS;
    if (!state->child_end_ns || (!is_told_to_stop && ht_processes_candidate(&state->processes))) {
        return true;
    }
    const ht_recorded_process *leader = ht_processes_leader(&state->processes);
    state->has_left_some = !(leader && ht_process_trace_has_frames(leader->trace)) &&
                           ht_descendants_signal(&state->descendants, 0);
    return state->has_left_some && ht_now_ns() - state->child_end_ns < GRACE_NS;
}

static void pass_on_signals(session *state, uint64_t wait_ns) {
    const ht_recorded_process *heir =
        state->child_end_ns ? ht_processes_candidate(&state->processes) : NULL;
    const pid_t program = !state->child_end_ns ? state->child : heir ? heir->id : 0;
    const int number = ht_relay_wait(&state->relay, program, wait_ns);
    state->recording->signal_number = number ? number : state->recording->signal_number;
    if (number && state->child_end_ns && !state->signal_ns) {
        state->signal_ns = ht_now_ns();
    }
}

static bool has_had_enough(const session *state, const ht_recorded_process *subject) {
    const ht_recording *recording = state->recording;
    const ht_trace_summary *summary = subject ? &subject->trace->trace.summary : NULL;
    /* A signal that ended the launcher has not reached the program. */
    return (recording->owns_processes && recording->signal_number && state->child_end_ns) ||
           (recording->duration_ns && ht_now_ns() - state->start_ns >= recording->duration_ns) ||
           (recording->most_frames && summary && ht_process_trace_has_frames(subject->trace) &&
            summary->elapsed[ht_trace_measure_of(summary)] > recording->most_frames);
}

/* The recorded process goes first, so that its launcher can tidy up as after any other end. */
static void stop_if_due(session *state) {
    const ht_recorded_process *subject = ht_processes_candidate(&state->processes);
    const pid_t program = subject ? subject->id : state->child_end_ns ? 0 : state->child;
    const uint64_t waited_ns = state->stop_ns ? ht_now_ns() - state->stop_ns : 0;
    if (program && !state->stop_ns && has_had_enough(state, subject)) {
        state->stop_ns = ht_now_ns();
        state->recording->was_stopped = true;
        kill(program, SIGTERM);
    }
    if (subject && waited_ns > GRACE_NS) {
        kill(subject->id, SIGKILL);
    }
    if (waited_ns > 2 * GRACE_NS) {
        ht_descendants_signal(&state->descendants, SIGKILL);
    }
}

/* A program is never stopped because its trace cannot be written. */
static bool follow(session *state, ht_error *error) {
    ht_ring *ring = state->reader.ring;
    bool is_sound = true;
    for (bool goes_on = true; goes_on;) {
        const uint64_t read_count = state->reader.read_count;
        reap(state);
        is_sound = is_sound && read_until(state, ring->claimed_count, error);
        if (state->child_end_ns || ht_now_ns() - state->check_ns > CHECK_NS) {
            ht_processes_check(&state->processes, ring);
            is_sound = is_sound && save_so_far(state, error);
            stop_if_due(state);
            state->check_ns = ht_now_ns();
        }
        ring->is_abandoned |= !is_sound;
        goes_on = is_sound ? is_running(state) : !state->child_end_ns;
        pass_on_signals(state,
                        !goes_on || state->reader.read_count - read_count > HT_RING_LENGTH / 4 ? 0
                        : state->child_end_ns ? 5 * POLL_NS
                                              : POLL_NS);
    }
    state->recording->elapsed_ns = ht_now_ns() - state->start_ns;
    return is_sound && read_until(state, ht_ring_stop_waiting(&state->reader), error);
}

/* ---- The outcome ---- */

static bool explain_nothing(session *state, ht_error *error) {
    ht_recording *recording = state->recording;
    if (!state->processes.count) {
        return HT_FAIL(error,
                       "nothing is recorded: %s did not load the recorder, and ended with code "
                       "%d (is its interpreter static, or has it privileges?)",
                       recording->command[0], recording->exit_code);
    }
    recording->program = ht_str96_format(
        "%s", ht_recorded_name(state->processes.processes[state->processes.count - 1]));
    return !ht_is_regular(recording->path) ||
           HT_FAIL(error,
                   "%s allocated nothing and ended with code %d, so %s is still the old file",
                   recording->program.text, recording->exit_code, recording->path);
}

static bool keep(session *state, ht_recorded_process *kept, size_t lost_count, ht_error *error) {
    ht_recording *recording = state->recording;
    ht_trace_builder *trace = &kept->trace->trace;
    size_t child_count = 0;
    for (size_t number = 0; number < state->processes.count; number++) {
        const ht_recorded_process *other = state->processes.processes[number];
        child_count += other->id && other->id != kept->id && !other->parent;
    }
    if (state->has_left_some) {
        ht_texts_add(&recording->notes,
                     "the command left processes running, which were not followed to their end");
    }
    ht_list_omissions(&state->processes, kept, state->reader.ring, &recording->notes);
    ht_trace_oddity(trace, HT_ODD_EXEC, kept->exec_count);
    ht_trace_oddity(trace, HT_ODD_CHILD, child_count);
    ht_trace_set_fact(trace, HT_FACT_LOST_PROCESSES,
                      ht_may_have_lost_subject(kept) ? lost_count + state->has_left_some : 0);
    ht_process_trace_finish(kept->trace);
    recording->program = ht_str96_format("%s", ht_recorded_name(kept));
    recording->summary = trace->summary;
    recording->has_frames = ht_process_trace_has_frames(kept->trace);
    recording->has_missed_tick_function =
        *recording->tick_function && !kept->trace->has_called_function;
    recording->is_saved = commit(state, &kept->trace->output, error);
    return recording->is_saved;
}

static bool conclude(session *state, ht_error *error) {
    ht_recording *recording = state->recording;
    const ht_ring *ring = state->reader.ring;
    if (ring->start_errno) {
        recording->has_run = false;
        return HT_FAIL(error, "cannot start %s: %s", recording->command[0],
                       strerror(ring->start_errno));
    }
    ht_recorded_process *kept = ht_processes_leader(&state->processes);
    const size_t lost_count = ht_list_lost_programs(&state->processes, ring, &recording->notes);
    if (lost_count && (!kept || (ht_is_launcher(kept) && ht_may_have_lost_subject(kept)))) {
        recording->has_run = false;
        return HT_FAIL(error, "%s", recording->notes.items[recording->notes.count - 1]);
    }
    return kept ? keep(state, kept, lost_count, error) : explain_nothing(state, error);
}

bool ht_record_program(ht_recording *recording, ht_error *error) {
    session state = {.recording = recording, .reader.ring_file = -1};
    char *program = ht_find_program(
        recording->program_path ? recording->program_path : recording->command[0], NULL, error);
    const char *obstacle = program ? ht_preload_obstacle(program) : NULL;
    char *library = program ? ht_helper_path("heaptick-recorder.so", error) : NULL;
    bool is_done =
        library &&
        (!obstacle || HT_FAIL(error, "cannot record %s: %s", recording->command[0], obstacle)) &&
        open_output(&state, error) && ht_ring_reader_open(&state.reader, error);
    if (is_done) {
        prepare_ring(&state, library);
        recording->has_run = start(&state, program, error);
        is_done = recording->has_run && follow(&state, error) && conclude(&state, error);
    }
    if (!recording->is_saved) {
        unlink_early_trace(&state);
    }
    if (state.device.stream) {
        ht_output_discard(&state.device);
    }
    ht_processes_free(&state.processes);
    ht_descendants_release(&state.descendants);
    ht_relay_close(&state.relay);
    ht_ring_reader_close(&state.reader);
    free(state.file_stem);
    free(library);
    free(program);
    return is_done;
}
