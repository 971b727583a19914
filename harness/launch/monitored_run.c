#include "harness/launch/monitored_run.h"

#include "base/os/descendants.h"
#include "base/os/files.h"
#include "base/os/rss.h"
#include "base/temporary.h"

#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#else
#define XXH_STATIC_LINKING_ONLY
#endif
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#define WATCH_PERIOD_NS (HT_SECOND_NS / 50)
#define GRACE_NS (HT_SECOND_NS / 2)

typedef struct {
    XXH64_state_t output_hash;
    off_t hashed_bytes;
    ht_monitored_run *run;
    ht_process process;
    ht_descendants descendants;
    sigset_t child_signal;
    uint64_t command_end_ns;
    int status;
} watching;

bool ht_monitored_open(ht_monitored_run *run, size_t ticks, ht_error *error) {
    *run = (ht_monitored_run){.job_bytes = sizeof(ht_monitor_job) + (ticks + 1) * sizeof(ht_frame)};
    run->job = ht_shared_memory(HT_MONITOR_JOB_NAME, run->job_bytes, &run->job_file);
    if (!run->job) {
        return HT_FAIL(error, "cannot share memory with the program: %s", strerror(errno));
    }
    run->job->layout_bytes = sizeof *run->job;
    run->job->ticks = ticks;
    return true;
}

void ht_monitored_close(ht_monitored_run *run) {
    if (run->job) {
        munmap(run->job, run->job_bytes);
    }
    close(run->job_file);
}

const ht_process_entry *ht_monitored_subject(const ht_monitored_run *run) {
    const size_t place = run->job->subject;
    return place && place <= HT_PROCESS_LOG_LENGTH ? &run->job->log.entries[place - 1] : NULL;
}

/* All but the end of the output is dropped, so a program may print without limit. */
static void hash_output(watching *state) {
    const off_t kept_bytes = sizeof state->run->ending.output;
    char bytes[64 * 1024];
    const uint64_t start_ns = ht_now_ns();
    for (ssize_t length = 0; (state->command_end_ns || ht_now_ns() - start_ns < GRACE_NS) &&
                             (length = pread(state->process.output_file, bytes, sizeof bytes,
                                             state->hashed_bytes)) > 0;) {
        XXH64_update(&state->output_hash, bytes, (size_t)length);
        state->hashed_bytes += length;
    }
    if (state->hashed_bytes > kept_bytes) {
        fallocate(state->process.output_file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                  state->hashed_bytes - kept_bytes);
    }
}

static uint64_t ns_of(struct timeval time) {
    return (uint64_t)time.tv_sec * HT_SECOND_NS + (uint64_t)time.tv_usec * 1000;
}

/* Sleeps until a child ends, or for a moment. */
static void reap(watching *state) {
    const struct timespec period = ht_timespec(WATCH_PERIOD_NS);
    sigtimedwait(&state->child_signal, NULL, &period);
    const ht_process_entry *subject = ht_monitored_subject(state->run);
    struct rusage usage;
    int status = 0;
    for (pid_t id = 0; (id = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
        const bool is_subject = subject && id == subject->id;
        state->run->cpu_ns += ns_of(usage.ru_utime) + ns_of(usage.ru_stime);
        state->run->subject_end_ns = is_subject ? ht_now_ns() : state->run->subject_end_ns;
        state->command_end_ns = id == state->process.id ? ht_now_ns() : state->command_end_ns;
        state->status =
            (is_subject || id == state->process.id) && !state->status ? status : state->status;
    }
}

static bool has_any_frames(const ht_process_entry *entry) {
    return entry->frame_counts[HT_FROM_PRESENTS] || entry->frame_counts[HT_FROM_FUNCTION] ||
           entry->frame_counts[HT_FROM_MARKS];
}

/* Whether a process runs that may yet become the subject, however long it takes to load. In a
 * survey that is any with frames, or else the busiest. */
static bool has_candidate(const ht_monitor_job *job) {
    const ht_process_entry *busiest = job->log.entries;
    bool has_seen_frames = false;
    for (size_t index = 0; index < ht_process_count(&job->log); index++) {
        const ht_process_entry *entry = &job->log.entries[index];
        const bool is_named = job->choice.source != HT_NO_FRAMES &&
                              ht_text_equal(ht_process_name(entry), job->choice.name);
        if ((is_named || has_any_frames(entry)) && entry->id > 0 && kill(entry->id, 0) == 0) {
            return true;
        }
        has_seen_frames |= has_any_frames(entry);
        busiest = entry->cpu_ns > busiest->cpu_ns ? entry : busiest;
    }
    return job->mode == HT_MONITOR_SURVEY && !has_seen_frames && kill(busiest->id, 0) == 0;
}

/* A launcher may leave the program running and end. */
static bool is_running(const watching *state) {
    const ht_process_entry *subject = ht_monitored_subject(state->run);
    if (!state->command_end_ns || subject) {
        return !state->command_end_ns || kill(subject->id, 0) == 0;
    }
    return has_candidate(state->run->job) ||
           (ht_now_ns() - state->command_end_ns < 4 * GRACE_NS && !state->status &&
            ht_descendants_signal(&state->descendants, 0));
}

/* Also keeps their CPU times current, since one that is stopped cannot report its own. */
static uint64_t largest_process_bytes(ht_process_log *log) {
    uint64_t most_bytes = 0;
    for (ht_process_entry *entry = log->entries; entry < log->entries + ht_process_count(log);
         entry++) {
        clockid_t clock = 0;
        if (entry->has_loaded && !entry->has_exited &&
            clock_getcpuclockid(entry->id, &clock) == 0) {
            const uint64_t bytes = ht_process_bytes(entry->id, true);
            const uint64_t cpu_ns = ht_clock_ns(clock);
            most_bytes = bytes > most_bytes ? bytes : most_bytes;
            entry->cpu_ns = cpu_ns > entry->cpu_ns ? cpu_ns : entry->cpu_ns;
        }
    }
    return most_bytes;
}

static ht_ending_kind watch(watching *state, const ht_command *limits, uint64_t duration_ns) {
    ht_monitored_run *run = state->run;
    for (reap(state); is_running(state); reap(state)) {
        const uint64_t elapsed_ns = ht_now_ns() - state->process.start_ns;
        if (ht_is_interrupted()) {
            return HT_INTERRUPTED;
        }
        if (largest_process_bytes(&run->job->log) > limits->most_bytes) {
            return HT_OUTGREW;
        }
        run->was_stopped = duration_ns && elapsed_ns >= duration_ns;
        if (run->was_stopped || run->job->is_done) {
            break;
        }
        if (elapsed_ns > limits->timeout_ns + duration_ns) {
            return HT_TIMED_OUT;
        }
        hash_output(state);
        limits->on_wait(limits->context);
    }
    run->was_stopped |= run->job->is_done;
    run->job->is_done = true;
    return WIFSIGNALED(state->status) && !run->was_stopped ? HT_SIGNALLED : HT_EXITED;
}

static void await_descendants(watching *state, int signal_number) {
    const uint64_t start_ns = ht_now_ns();
    while (ht_descendants_signal(&state->descendants, signal_number) &&
           ht_now_ns() - start_ns < (signal_number ? 20 : 1) * GRACE_NS) {
        reap(state);
    }
}

/* Whatever has frames goes first, so that its launcher can tidy up as after any other end. */
static void stop_all(watching *state) {
    const ht_process_log *log = &state->run->job->log;
    const ht_process_entry *subject = ht_monitored_subject(state->run);
    bool has_asked = false;
    for (const ht_process_entry *entry = log->entries;
         !state->command_end_ns && entry < log->entries + ht_process_count(log); entry++) {
        if ((entry == subject || has_any_frames(entry)) && !entry->has_exited && entry->id > 0) {
            has_asked |= kill(entry->id, SIGTERM) == 0;
        }
    }
    if (has_asked) {
        await_descendants(state, 0);
    }
    if (ht_descendants_signal(&state->descendants, SIGTERM)) {
        kill(-state->process.id, SIGTERM);
        await_descendants(state, 0);
        await_descendants(state, SIGKILL);
    }
}

static void follow(watching *state, const ht_command *limits, uint64_t duration_ns) {
    ht_monitored_run *run = state->run;
    sigset_t before;
    sigemptyset(&state->child_signal);
    sigaddset(&state->child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &state->child_signal, &before);
    XXH64_reset(&state->output_hash, 0);
    run->ending.kind = watch(state, limits, duration_ns);
    run->ending.code =
        WIFSIGNALED(state->status) ? WTERMSIG(state->status) : WEXITSTATUS(state->status);
    stop_all(state);
    sigprocmask(SIG_SETMASK, &before, NULL);
    hash_output(state);
    run->output_hash = XXH64_digest(&state->output_hash);
    ht_process_take_output(&state->process, &run->ending);
}

bool ht_monitored_execute(ht_monitored_run *run, const ht_program *program,
                          const ht_heap_choice *heap, ht_command limits, uint64_t duration_ns,
                          ht_error *error) {
    char *monitor_path = ht_helper_path("heaptick-monitor.so", error);
    if (!monitor_path) {
        return false;
    }
    ht_texts environment = {0};
    ht_program_environment(program, monitor_path, run->job_file, heap, &environment);
    limits.program = program->path;
    limits.arguments = program->arguments.items;
    limits.environment = environment.items;
    limits.folder = program->folder;
    limits.input_path = program->input_path;
    watching state = {.run = run, .descendants = ht_descendants_adopt(true)};
    ht_process_entry *entry = ht_process_add(&run->job->log, 0, program->path, false);
    const bool has_started = ht_process_start(&state.process, &limits, error);
    if (has_started) {
        entry->id = state.process.id;
        follow(&state, &limits, duration_ns);
    }
    ht_descendants_release(&state.descendants);
    ht_texts_free(&environment);
    free(monitor_path);
    return has_started && (!ht_is_interrupted() || HT_FAIL(error, "interrupted"));
}
