#include "harness/worker/pass.h"

#include "allocators/backends/adapter.h"
#include "allocators/backends/heap.h"
#include "base/quantity.h"
#include "harness/os/clock.h"
#include "harness/os/rss.h"
#include "harness/worker/survey.h"
#include "workloads/digest.h"
#include "workloads/workload.h"

#include <string.h>

/* How many times a memory pass reads back every object, and runs the backend's own check. */
enum { CHECKPOINTS = 8 };

typedef struct {
    ht_job *job;
    ht_world world;
    ht_table_host hosts[HT_TABLES_MAX];
    uint64_t ns[HT_PHASE_COUNT]; /* of this tick */
    uint64_t warmup;
    ht_survey survey;
    ht_rss rss;
    uint64_t start_rss_bytes;
    uint64_t next_heap_tick; /* when the heap's statistics are next read */
} pass;

static void time_phase(void *context, ht_phase phase, void (*work)(void *), void *argument) {
    const uint64_t start_ns = ht_now_ns();
    work(argument);
    ((pass *)context)->ns[phase] += ht_now_ns() - start_ns;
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

static bool is_first_with_its_heap(const ht_world *world, size_t table) {
    for (size_t other = 0; other < table; other++) {
        if (world->tables[other].backend->account_heap ==
            world->tables[table].backend->account_heap) {
            return false;
        }
    }
    return world->tables[table].backend->account_heap != NULL;
}

static bool adds_up(const ht_usage *usage, uint64_t live_bytes) {
    const uint64_t parts = ht_known_sum(ht_known_sum(usage->object_bytes, usage->metadata_bytes),
                                        ht_known_sum(usage->hole_bytes, usage->spare_bytes));
    return usage->object_bytes >= live_bytes &&
           (parts == HT_UNKNOWN || usage->footprint_bytes == HT_UNKNOWN ||
            parts == usage->footprint_bytes);
}

static ht_usage read_heap(pass *state, const ht_backend *backend, bool is_due) {
    ht_usage usage = HT_USAGE_UNKNOWN;
    if (is_due) {
        state->next_heap_tick = state->world.tick + backend->account_heap(&usage);
    }
    usage.moved_bytes = 0;
    return usage;
}

static bool account(pass *state, ht_sample *sample) {
    const ht_world *world = &state->world;
    const bool is_heap_due =
        world->tick >= state->next_heap_tick || world->tick == state->job->ticks;
    ht_usage total = {0};
    for (size_t index = 0; index < world->table_count; index++) {
        const ht_table *table = &world->tables[index];
        const ht_usage usage = ht_instance_usage(&table->instance);
        if (!table->backend->account_heap && !adds_up(&usage, table->roster.live_bytes)) {
            ht_error_set(&state->job->result.reason,
                         "its accounting of table \"%s\" does not add up", table->plan->name);
            return end_as(&state->job->result, HT_STATUS_DIVERGED);
        }
        total = ht_usage_sum(total, usage);
        if (is_first_with_its_heap(world, index)) {
            total = ht_usage_sum(total, read_heap(state, table->backend, is_heap_due));
        }
    }
    /* A malloc counts blocks in its thread cache as in use, so some that it handed out were already
     * counted at the start. */
    if (total.object_bytes < sample->live_bytes) {
        total.footprint_bytes =
            ht_known_sum(total.footprint_bytes, sample->live_bytes - total.object_bytes);
        total.object_bytes = sample->live_bytes;
    }
    sample->usage = total;
    return true;
}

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
    world->audit += ht_digest_world(world);
    return true;
}

static bool sample_memory(pass *state, ht_sample *sample) {
    const uint64_t rss_bytes = ht_rss_bytes(&state->rss);
    sample->rss_bytes = rss_bytes - ht_min(rss_bytes, state->start_rss_bytes);
    if (state->job->kind == HT_JOB_MEMORY) {
        ht_survey_tick(&state->survey, &state->world, state->job->ticks);
    }
    const bool is_checkpoint = state->world.tick % (state->job->ticks / CHECKPOINTS + 1) == 0;
    return account(state, sample) && (!is_checkpoint || check_contents(state));
}

/* Stack pages are anonymous memory too. Touching them now keeps them out of the growth, and their
 * faults out of the timers. */
static __attribute__((noinline)) void touch_stack(void) {
    enum { STACK_BYTES = 256 * 1024 };
    unsigned char stack[STACK_BYTES];
    explicit_bzero(stack, sizeof stack);
}

static bool start_sampling_memory(pass *state) {
    ht_result *result = &state->job->result;
    if (!ht_rss_open(&state->rss)) {
        ht_error_set(&result->reason, "cannot read /proc/self/statm: is /proc mounted?");
        return end_as(result, HT_STATUS_CRASHED);
    }
    ht_text_copy(result->rss_source, sizeof result->rss_source, ht_rss_source(&state->rss));
    state->world.is_auditing = true;
    state->survey = ht_survey_make(state->job->peak_live_bytes);
    ht_heap_mark_start();
    state->start_rss_bytes = ht_rss_bytes(&state->rss);
    return true;
}

/* ---- The ticks ---- */

static bool take_sample(pass *state) {
    ht_world *world = &state->world;
    ht_job *job = state->job;
    ht_sample *sample = &job->samples[world->tick];
    *sample = (ht_sample){.counts = world->counts};
    for (size_t index = 0; index < world->table_count; index++) {
        sample->live += ht_roster_count(&world->tables[index].roster);
        sample->live_bytes += world->tables[index].roster.live_bytes;
    }
    if (!samples_memory(job)) {
        memcpy(sample->ns, state->ns, sizeof sample->ns);
        memset(state->ns, 0, sizeof state->ns);
    } else if (!sample_memory(state, sample)) {
        return false;
    }
    ht_world_advance(world);
    sample->trail = world->trail;
    sample->audit = world->audit;
    job->result.sample_count = world->tick;
    if (samples_memory(job) && sample->rss_bytes > job->most_bytes) {
        ht_error_set(&job->result.reason, "its RSS reached %s, past the limit of %s",
                     ht_show_bytes((double)sample->rss_bytes).text,
                     ht_show_bytes((double)job->most_bytes).text);
        return end_as(&job->result, HT_STATUS_OVER_MEMORY);
    }
    return true;
}

static void run_ticks(pass *state) {
    ht_job *job = state->job;
    ht_world *world = &state->world;
    const ht_workload *workload =
        ht_workload_named(ht_setting_text(&job->scenario, HT_TOP, "workload"));
    void *workload_state = workload->open(world, &job->scenario);
    while (world->tick <= job->ticks && !world->fault) {
        const uint64_t start_ns = ht_now_ns();
        workload->tick(workload_state, world);
        if (world->fault || !ht_world_commit(world) || !take_sample(state)) {
            return;
        }
        if (job->kind == HT_JOB_MEMORY && job->pace_ns && world->tick <= job->ticks) {
            ht_sleep_until(start_ns + job->pace_ns);
        }
    }
    job->result.checksum = world->fault ? 0 : ht_fold(world->trail, ht_digest_world(world));
}

/* The world is never closed: the process is about to end. */
void ht_run_pass(ht_job *job, const ht_loaded *backends) {
    static const ht_status statuses[] = {HT_STATUS_OK, HT_STATUS_FULL, HT_STATUS_DIVERGED,
                                         HT_STATUS_CRASHED};
    pass *state = ht_scratch_take(sizeof *state);
    ht_world *world = &state->world;
    state->job = job;
    world->seed = job->seed;
    for (size_t index = 0; index < job->blueprint.table_count; index++) {
        const ht_loaded *loaded = &backends[job->choice_of_table[index]];
        state->hosts[index] = (ht_table_host){&loaded->backend, loaded->options,
                                              job->peaks[index].count, job->peaks[index].by_class};
    }
    touch_stack();
    if (!samples_memory(job)) {
        state->warmup = ht_setting_size(&job->scenario, HT_TOP, "warmup");
        world->meter = job->kind == HT_JOB_TIMING ? time_phase : count_phase;
        world->meter_context = state;
    } else if (!start_sampling_memory(state)) {
        return;
    }
    if (ht_world_open(world, &job->blueprint, state->hosts)) {
        run_ticks(state);
    }
    ht_survey_finish(&state->survey, &job->result.heap_map);
    if (world->fault) {
        job->result.status = statuses[world->fault];
        job->result.reason = world->error;
    }
    for (size_t index = 0; index < world->table_count; index++) {
        const ht_roster *roster = &world->tables[index].roster;
        job->result.peaks[index].count = roster->peak_count;
        memcpy(job->result.peaks[index].by_class, roster->class_peaks, sizeof roster->class_peaks);
    }
}
