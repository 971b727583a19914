#include "traces/recorder/record.h"

#include "base/memory.h"
#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/temporary.h"
#include "traces/recorder/program.h"
#include "traces/recorder/ring_reader.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_NS = 1000000, SIGNAL_CODE_BASE = 128 };

typedef struct {
    ht_recording *recording;
    ht_ring_reader reader;
    ht_output output;
    sigset_t signals;
    sigset_t old_mask;
    pid_t child;
} session;

static void preload(const char *library, int ring_file) {
    const char *others = getenv("LD_PRELOAD");
    char *list = NULL;
    ht_add_preload(&list, library);
    ht_append(&list, "%s%s", others ? ":" : "", others ? others : "");
    setenv("LD_PRELOAD", list, true);
    setenv(HT_RING_VARIABLE, ht_descriptor_path(ring_file).text, true);
    free(list);
}

static bool start(session *state, const char *program, ht_error *error) {
    static const int passed_on[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
    sigemptyset(&state->signals);
    for (size_t index = 0; index < HT_LENGTH(passed_on); index++) {
        sigaddset(&state->signals, passed_on[index]);
    }
    sigprocmask(SIG_BLOCK, &state->signals, &state->old_mask);
    signal(SIGCHLD, SIG_DFL);
    state->child = fork();
    if (state->child == 0) {
        state->reader.ring->writer = getpid();
        signal(SIGXFSZ, SIG_DFL);
        sigprocmask(SIG_SETMASK, &state->old_mask, NULL);
        execv(program, state->recording->command);
        state->reader.ring->start_errno = errno;
        _exit(EXIT_FAILURE);
    }
    return state->child > 0 || HT_FAIL(error, "cannot start %s: %s", program, strerror(errno));
}

/* Sleeps a little. The terminal's signals reach the program by themselves; others are passed on. */
static bool has_ended(session *state) {
    const struct timespec period = ht_timespec(POLL_NS);
    siginfo_t received;
    int status = 0;
    if (sigtimedwait(&state->signals, &received, &period) > 0 && received.si_code != SI_KERNEL) {
        kill(state->child, received.si_signo);
    }
    if (waitpid(state->child, &status, WNOHANG) == 0) {
        return false;
    }
    state->recording->exit_code =
        WIFSIGNALED(status) ? SIGNAL_CODE_BASE + WTERMSIG(status) : WEXITSTATUS(status);
    return true;
}

/* The file takes its name as soon as it holds something, so that it is there if heaptick is killed.
 */
static bool save_so_far(session *state, ht_error *error) {
    if (state->reader.ring->state != HT_RECORDING || !state->reader.trace.summary.allocations) {
        return true;
    }
    const bool is_written = ht_output_publish(&state->output, error);
    state->recording->is_saved |= is_written;
    return is_written;
}

/* A program is never stopped because its trace cannot be written. */
static bool follow(session *state, ht_error *error) {
    bool is_sound = true;
    for (bool is_running = true; is_running;) {
        is_running = !has_ended(state);
        for (size_t turn = 0; is_sound && turn < 64 && !ht_ring_reader_is_empty(&state->reader);
             turn++) {
            is_sound = ht_ring_read_some(&state->reader, error);
        }
        is_sound = is_sound && save_so_far(state, error);
        state->reader.ring->is_abandoned = !is_sound;
    }
    return is_sound;
}

static bool check_recorder(const session *state, ht_error *error) {
    const ht_ring *ring = state->reader.ring;
    ht_recording *recording = state->recording;
    recording->program = ht_str96_format("%.*s", (int)sizeof ring->program - 1, ring->program);
    ht_text_make_printable(recording->program.text);
    recording->has_run = !ring->start_errno && ring->state != HT_HAS_OWN_MALLOC;
    if (ring->start_errno) {
        return HT_FAIL(error, "cannot start %s: %s", recording->command[0],
                       strerror(ring->start_errno));
    }
    if (ring->state == HT_HAS_OWN_MALLOC) {
        return HT_FAIL(error,
                       "cannot record %s: it has its own malloc; build it without, or have it "
                       "write an event CSV",
                       recording->program.text);
    }
    return ring->state == HT_RECORDING ||
           HT_FAIL(error,
                   "nothing is recorded: %s did not load the recorder, and ended with code "
                   "%d (is its interpreter static, or has it privileges?)",
                   recording->command[0], recording->exit_code);
}

static bool run(session *state, const char *program, ht_error *error) {
    ht_recording *recording = state->recording;
    ht_trace_builder *trace = &state->reader.trace;
    ht_trace_write_to(trace, state->output.stream);
    if (!start(state, program, error)) {
        ht_output_discard(&state->output);
        return false;
    }
    bool is_done = follow(state, error);
    if (!check_recorder(state, error)) {
        is_done = false;
        if (recording->is_saved && ht_is_regular(recording->path)) {
            unlink(recording->path); /* it holds only the launcher that became the program */
        }
        recording->is_saved = false;
    }
    ht_trace_oddity(trace, HT_ODD_CHILD, state->reader.ring->child_count);
    recording->summary = trace->summary;
    recording->has_missed_tick_function =
        *recording->tick_function && !state->reader.has_called_function;
    if (!is_done || !recording->is_saved) {
        ht_output_discard(&state->output);
        return is_done;
    }
    ht_trace_write_end(trace);
    return ht_output_commit(&state->output, error);
}

bool ht_record_program(ht_recording *recording, ht_error *error) {
    session state = {.recording = recording, .reader.ring_file = -1};
    char *program = ht_find_program(recording->command[0], NULL, error);
    const char *obstacle = program ? ht_preload_obstacle(program) : NULL;
    char *library = program ? ht_helper_path("heaptick-recorder.so", error) : NULL;
    bool is_done =
        library &&
        (!obstacle || HT_FAIL(error, "cannot record %s: %s", recording->command[0], obstacle)) &&
        (!ht_is_folder(recording->path) || HT_FAIL(error, "-o: %s is a folder", recording->path)) &&
        ht_ring_reader_open(&state.reader, recording->tick_ns, recording->tick_operations, error) &&
        ht_output_open(&state.output, recording->path, error);
    if (is_done) {
        ht_text_copy(state.reader.ring->tick_function, HT_FUNCTION_NAME_BYTES,
                     recording->tick_function);
        preload(library, state.reader.ring_file);
        is_done = run(&state, program, error);
    }
    ht_ring_reader_close(&state.reader);
    free(library);
    free(program);
    return is_done;
}
