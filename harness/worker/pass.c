#include "harness/worker/pass.h"

#include "allocators/backends/heap.h"
#include "base/os/clock.h"
#include "base/os/core_gauge.h"
#include "base/os/stopwatch.h"
#include "base/quantity.h"
#include "harness/worker/heap_map_builder.h"
#include "harness/worker/memory_sampler.h"
#include "workloads/registry.h"
#include "workloads/world/commit.h"
#include "workloads/world/content_hash.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

/* How many times a memory pass reads back every object, and runs the backend's own check. */
enum { CHECKPOINTS = 8 };

typedef struct {
    ht_job *job;
    ht_world world;
    ht_table_host hosts[HT_TABLES_MAX];
    uint64_t ns[HT_PHASE_COUNT]; /* of this tick */
    uint64_t preempted_ns;
    ht_stopwatch stopwatch;
    ht_core_gauge gauge;
    uint64_t warmup;
    ht_heap_map_builder builder;
    ht_memory_sampler sampler;
} pass;

static void time_phase(void *context, ht_phase phase, void (*work)(void *), void *argument) {
    pass *state = context;
    state->world.handover_ns = 0;
    ht_stopwatch_lap(&state->stopwatch, ht_now_ns());
    const uint64_t start_ns = ht_now_ns();
    work(argument);
    const uint64_t end_ns = ht_now_ns();
    const uint64_t ns = end_ns - start_ns - state->world.handover_ns;
    const uint64_t preempted_ns = ht_stopwatch_lap(&state->stopwatch, end_ns);
    state->ns[phase] += ns;
    state->preempted_ns += phase == HT_PHASE_IO ? 0 : ht_min(preempted_ns, ns);
}

void ht_counted_phase(void (*work)(void *), void *argument) {
    work(argument);
    __asm__ volatile(""); /* or the call would be a jump, and callgrind would miss the return */
}

static void count_phase(void *context, ht_phase phase, void (*work)(void *), void *argument) {
    const pass *state = context;
    if (phase != HT_PHASE_IO && state->world.tick > state->warmup) {
        ht_counted_phase(work, argument);
    } else {
        work(argument);
    }
}

static bool samples_memory(const ht_job *job) {
    return job->kind == HT_JOB_MEMORY || job->kind == HT_JOB_MODEL;
}

static bool end_as(ht_result *result, ht_status status) {
    result->status = status;
    return false;
}

/* ---- Memory ---- */

static bool check_contents(pass *state) {
    ht_world *world = &state->world;
    for (size_t index = 0; index < world->table_count; index++) {
        const ht_instance *instance = &world->tables[index].instance;
        const char *broken =
            instance->calls->check ? instance->calls->check(instance->table) : NULL;
        if (broken) {
            ht_error_set(&state->job->result.reason, "its own check of table \"%s\" failed: %s",
                         world->tables[index].plan->name, broken);
            return end_as(&state->job->result, HT_STATUS_DIVERGED);
        }
    }
    world->content_hash += ht_hash_world(world);
    return true;
}

static bool sample_memory(pass *state, ht_sample *sample) {
    ht_job *job = state->job;
    const uint64_t tick = state->world.tick;
    if (!ht_sampler_end_tick(&state->sampler, tick == job->ticks, sample, &job->result.reason)) {
        return end_as(&job->result, HT_STATUS_DIVERGED);
    }
    if (job->maps_heap) {
        ht_heap_map_tick(&state->builder, &state->world, job->ticks);
    }
    return tick % (job->ticks / CHECKPOINTS + 1) != 0 || check_contents(state);
}

/* Ends the worker before the harness's own memory takes it past its bound. */
static void guard_limit(size_t bytes, void *context) {
    ht_job *job = context;
    if (ht_process_bytes(getpid(), true) + bytes > job->most_bytes + HT_HARNESS_BYTES) {
        ht_error_set(&job->result.reason,
                     "the worker, with heaptick's own records of its objects and ticks, would "
                     "pass the limit of %s",
                     ht_show_bytes((double)job->most_bytes).text);
        job->result.status = HT_STATUS_OVER_MEMORY;
        job->result.is_finished = true;
        _exit(1);
    }
}

/* Stack pages are anonymous memory too. Touching them now keeps them out of the growth, and their
 * faults out of the timers. */
static __attribute__((noinline)) void touch_stack(void) {
    enum { STACK_BYTES = 256 * 1024 };
    unsigned char stack[STACK_BYTES];
    explicit_bzero(stack, sizeof stack);
}

static bool start_sampling_memory(pass *state, const ht_loaded *backends) {
    ht_job *job = state->job;
    ht_result *result = &job->result;
    uint64_t loaded_bytes = 0;
    for (size_t index = 0; index < job->choice_count; index++) {
        loaded_bytes += backends[index].resident_bytes;
    }
    state->world.hashes_contents = true;
    state->builder = ht_heap_map_make(job->peak_live_bytes, job->peak_tick);
    if (!ht_sampler_start(&state->sampler, &state->world, job, loaded_bytes, &result->reason)) {
        return end_as(result, HT_STATUS_CRASHED);
    }
    ht_text_copy(result->rss_source, sizeof result->rss_source, ht_rss_source(&state->sampler.rss));
    return true;
}

/* ---- The ticks ---- */

static bool take_sample(pass *state) {
    ht_world *world = &state->world;
    ht_job *job = state->job;
    ht_sample *sample = &job->samples[world->tick];
    *sample = (ht_sample){.counts = world->counts, .peak_live_bytes = world->peak_live_bytes};
    for (size_t index = 0; index < world->table_count; index++) {
        sample->live += ht_index_count(&world->tables[index].object_index);
        sample->live_bytes += world->tables[index].object_index.live_bytes;
    }
    if (!samples_memory(job)) {
        memcpy(sample->ns, state->ns, sizeof sample->ns);
        sample->preempted_ns = state->preempted_ns;
        sample->gauge_ns = ht_core_gauge_read(&state->gauge);
        memset(state->ns, 0, sizeof state->ns);
        state->preempted_ns = 0;
    } else if (!sample_memory(state, sample)) {
        return false;
    }
    ht_world_advance(world);
    sample->read_hash = world->read_hash;
    sample->content_hash = world->content_hash;
    job->result.sample_count = world->tick;
    /* The limit is meant for the backends, so the plain model has only the bound on the process. */
    if (job->kind == HT_JOB_MEMORY && sample->peak_rss_bytes > job->most_bytes) {
        job->result.has_failed_tick = true;
        ht_error_set(&job->result.reason, "its RSS reached %s, past the limit of %s",
                     ht_show_bytes((double)sample->peak_rss_bytes).text,
                     ht_show_bytes((double)job->most_bytes).text);
        return end_as(&job->result, HT_STATUS_OVER_MEMORY);
    }
    return true;
}

static void end_turn(ht_job *job) {
    const uint64_t start_ns = ht_now_ns();
    raise(SIGSTOP);
    job->result.paused_ns += ht_now_ns() - start_ns;
}

static const ht_workload *workload_of(const ht_job *job) {
    return ht_workload_named(ht_setting_text(&job->scenario, HT_TOP, "workload"));
}

static ht_schedule schedule_of(const ht_job *job) {
    if (!job->schedule_file || !workload_of(job)->can_be_scheduled) {
        return (ht_schedule){0};
    }
    return (ht_schedule){.mode =
                             job->kind == HT_JOB_MODEL ? HT_RECORDS_SCHEDULE : HT_PLAYS_SCHEDULE,
                         .file = job->schedule_file,
                         .most_bytes = ht_schedule_room(job->most_bytes)};
}

static void run_ticks(pass *state) {
    ht_job *job = state->job;
    ht_world *world = &state->world;
    const ht_workload *workload = workload_of(job);
    void *workload_state = workload->open(world, &job->scenario);
    while (world->tick <= job->ticks && !world->fault) {
        const uint64_t start_ns = ht_now_ns();
        workload->tick(workload_state, world);
        if (world->fault || !ht_world_commit(world) || !take_sample(state)) {
            return;
        }
        if ((job->kind == HT_JOB_MEMORY || job->kind == HT_JOB_TIMING) && job->pace_ns &&
            world->tick <= job->ticks) {
            ht_sleep_until(start_ns + job->pace_ns);
        }
        if (job->turn_ticks && world->tick % job->turn_ticks == 0) {
            end_turn(job);
        }
    }
    job->result.checksum = world->fault ? 0 : ht_fold(world->read_hash, ht_hash_world(world));
    job->result.has_schedule = !world->fault && ht_schedule_finish(&world->schedule);
}

/* A backend that runs behind a lock cannot tell threads apart, so one thread gives it the same
 * memory, and the same in every run. */
static ht_threading choose_threading(const pass *state) {
    const ht_job *job = state->job;
    uint64_t flags = 0;
    for (size_t index = 0; index < job->workload_plan.table_count; index++) {
        flags |= state->hosts[index].backend->flags;
    }
    return job->workload_plan.thread_count < 2                      ? HT_ONE_THREAD
           : job->kind == HT_JOB_TIMING                             ? HT_THREADS_FREE
           : job->kind == HT_JOB_MEMORY && (flags & HT_THREAD_SAFE) ? HT_THREADS_IN_STEP
                                                                    : HT_ONE_THREAD;
}

/* The world is never closed: the process is about to end. */
void ht_run_pass(ht_job *job, const ht_loaded *backends) {
    static const ht_status statuses[] = {HT_STATUS_OK, HT_STATUS_FULL, HT_STATUS_DIVERGED,
                                         HT_STATUS_CRASHED, HT_STATUS_OVER_MEMORY};
    pass *state = ht_scratch_take(sizeof *state);
    ht_world *world = &state->world;
    state->job = job;
    world->seed = job->seed;
    world->schedule = schedule_of(job);
    world->most_live_bytes = job->most_bytes;
    if (job->kind != HT_JOB_COUNTING) {
        ht_scratch_guard(guard_limit, job);
        guard_limit(job->ticks * sizeof *job->samples, job);
    }
    for (size_t index = 0; index < job->workload_plan.table_count; index++) {
        const ht_loaded *loaded = &backends[job->choice_of_table[index]];
        state->hosts[index] = (ht_table_host){&loaded->backend, loaded->options,
                                              job->peaks[index].count, job->peaks[index].by_class};
    }
    world->threading = choose_threading(state);
    if (world->threading != HT_ONE_THREAD) {
        ht_heap_note_threads();
    }
    if (ht_is_replay(&job->workload_plan)) {
        ht_heap_forbid_sized_frees();
    }
    touch_stack();
    if (!samples_memory(job)) {
        state->warmup = ht_setting_size(&job->scenario, HT_TOP, "warmup");
        world->meter = job->kind == HT_JOB_TIMING ? time_phase : count_phase;
        world->meter_context = state;
    } else if (!start_sampling_memory(state, backends)) {
        return;
    }
    if (ht_world_open(world, &job->workload_plan, state->hosts)) {
        run_ticks(state);
    }
    ht_heap_map_finish(&state->builder, &job->result.heap_map);
    if (world->fault) {
        job->result.status = statuses[world->fault];
        job->result.reason = world->error;
        job->result.is_machine_fault = world->fault == HT_FAULT_SYSTEM;
    }
    for (size_t index = 0; index < world->table_count; index++) {
        const ht_object_index *object_index = &world->tables[index].object_index;
        job->result.peaks[index].count = object_index->peak_count;
        memcpy(job->result.peaks[index].by_class, object_index->class_peaks,
               sizeof object_index->class_peaks);
    }
}
