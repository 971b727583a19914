#include "harness/program/monitored_run.h"

#include "base/os/files.h"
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
#include <unistd.h>
#include <xxhash.h>

#define WATCH_PERIOD_NS (HT_SECOND_NS / 50)
#define GRACE_NS (HT_SECOND_NS / 2)

typedef struct {
    XXH64_state_t output_hash;
    off_t hashed_bytes;
    ht_monitored_run *run;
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
    const off_t kept_bytes = sizeof state->run->captured.output;
    const int file = state->run->supervisor.process.output_file;
    char bytes[64 * 1024];
    const uint64_t start_ns = ht_now_ns();
    for (ssize_t length = 0;
         (state->run->supervisor.command_end_ns || ht_now_ns() - start_ns < GRACE_NS) &&
         (length = pread(file, bytes, sizeof bytes, state->hashed_bytes)) > 0;) {
        XXH64_update(&state->output_hash, bytes, (size_t)length);
        state->hashed_bytes += length;
    }
    if (state->hashed_bytes > kept_bytes) {
        fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                  state->hashed_bytes - kept_bytes);
    }
}

static bool has_any_frames(const ht_process_entry *entry) {
    return entry->last_frame_ns != 0;
}

static pid_t if_running(const ht_process_entry *entry) {
    return entry->id > 0 && kill(entry->id, 0) == 0 ? entry->id : 0;
}

/* A running process that may yet become the subject, however long it takes to load. In a survey
 * that is any with frames, or else the busiest. */
static pid_t find_candidate(const ht_monitor_job *job) {
    const ht_process_entry *busiest = job->log.entries;
    bool has_seen_frames = false;
    for (size_t index = ht_process_count(&job->log); index--;) {
        const ht_process_entry *entry = &job->log.entries[index];
        const bool is_named = job->choice.source != HT_NO_FRAMES &&
                              ht_text_equal(ht_process_name(entry), job->choice.name);
        if ((is_named || has_any_frames(entry)) && if_running(entry)) {
            return entry->id;
        }
        has_seen_frames |= has_any_frames(entry);
        busiest = entry->cpu_ns > busiest->cpu_ns ? entry : busiest;
    }
    return job->mode == HT_MONITOR_SURVEY && !has_seen_frames ? if_running(busiest) : 0;
}

/* A program that has been told to stop is measured no further. */
static ht_sighting look(void *context, const ht_supervisor *supervisor) {
    watching *state = context;
    ht_monitor_job *job = state->run->job;
    const ht_process_entry *subject = ht_monitored_subject(state->run);
    job->is_done |= supervisor->stop_ns != 0;
    hash_output(state);
    return (ht_sighting){.program = subject ? if_running(subject) : find_candidate(job),
                         .is_known = subject || supervisor->command_status,
                         .has_had_enough = job->is_done,
                         .wait_ns = WATCH_PERIOD_NS};
}

bool ht_monitored_execute(ht_monitored_run *run, const ht_program *program,
                          const ht_heap_choice *heap, ht_command limits, uint64_t duration_ns,
                          ht_error *error) {
    char *monitor_path = ht_helper_path(
        run->job->trial.lane_count ? "heaptick-trial.so" : "heaptick-monitor.so", error);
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
    limits.id_place = &ht_process_add(&run->job->log, 0, program->path, false)->id;
    watching state = {.run = run};
    XXH64_reset(&state.output_hash, 0);
    run->supervisor = (ht_supervisor){.command = limits,
                                      .log = &run->job->log,
                                      .owns_processes = true,
                                      .duration_ns = duration_ns,
                                      .grace_ns = GRACE_NS,
                                      .look = look,
                                      .context = &state};
    const bool has_started = ht_supervise(&run->supervisor, error);
    if (has_started) {
        hash_output(&state);
        run->output_hash = XXH64_digest(&state.output_hash);
        ht_process_take_output(&run->supervisor.process, &run->captured);
    }
    ht_supervisor_close(&run->supervisor);
    ht_texts_free(&environment);
    free(monitor_path);
    return has_started && (!ht_is_interrupted() || HT_FAIL(error, "interrupted"));
}
