#include "harness/measure/executors/turns.h"

#include "allocators/internal/sizes.h"
#include "base/os/clock.h"
#include "harness/measure/executors/worker_executor.h"

#include <stdlib.h>

/* Of the dry run's time. It is long beside the refilling of caches that starts each turn. */
#define TURN_NS (HT_SECOND_NS / 50)

typedef struct {
    ht_worker worker;
    ht_command limits;
    ht_process process;
    bool is_paused;
} contender;

static void await_turn_end(contender *current) {
    ht_ending ending;
    current->is_paused = ht_process_await_pause(&current->process, &current->limits, &ending);
    if (!current->is_paused) {
        ht_worker_settle(&current->worker, &current->limits, &ending);
    }
}

static bool take_first_turn(const ht_pass_runner *runner, size_t backend, contender *current,
                            ht_error *error) {
    const size_t ticks = runner->planned->scenario->ticks;
    if (!ht_worker_open(&current->worker, ticks, error)) {
        return false;
    }
    current->limits = ht_runner_prepare(runner, current->worker.job, backend, HT_JOB_TIMING);
    current->worker.job->turn_ticks = ht_max(ticks * TURN_NS / ht_max(runner->model.pass_ns, 1), 1);
    const bool has_started =
        ht_worker_start(&current->worker, &current->limits, &current->process, error);
    if (has_started) {
        await_turn_end(current);
    }
    return has_started;
}

/* Returns whether any had a turn left. */
static bool take_next_turns(contender *all, size_t count) {
    bool has_run = false;
    for (contender *current = all; current < all + count; current++) {
        if (current->is_paused) {
            ht_process_resume(&current->process);
            await_turn_end(current);
            has_run = true;
        }
    }
    return has_run;
}

bool ht_take_turns(const ht_pass_runner *runner, const size_t *backends, size_t count,
                   ht_pass_sink sink, void *context, ht_error *error) {
    contender *all = ht_allocate(count, sizeof *all);
    bool is_done = true;
    for (size_t index = 0; is_done && index < count; index++) {
        is_done = take_first_turn(runner, backends[index], &all[index], error);
    }
    while (take_next_turns(all, count)) {
    }
    is_done = is_done && (!ht_is_interrupted() || HT_FAIL(error, "interrupted"));
    for (size_t index = 0; index < count; index++) {
        is_done = is_done && ht_runner_judge(runner, all[index].worker.job, error) &&
                  sink(context, backends[index], all[index].worker.job, error);
        ht_worker_close(&all[index].worker);
    }
    free(all);
    return is_done;
}
