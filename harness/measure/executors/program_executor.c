#include "harness/measure/executors/program_executor.h"

#include "harness/measure/executors/program_notes.h"

static bool open_program(ht_pass_runner *runner, ht_error *error) {
    const ht_command watch = {.timeout_ns = runner->limits.timeout_ns,
                              .most_bytes = runner->limits.most_bytes,
                              .on_wait = ht_progress_draw,
                              .context = runner->progress};
    ht_program_runner *program = &runner->program;
    const bool is_open = ht_program_open(program, runner->planned, watch, error);
    /* If it failed on every backend, no clock stopped it, and each pass says why it failed. */
    const bool has_run = program->failure_count < runner->planned->backend_count;
    runner->traits = ht_program_traits(program->survey.choice.source != HT_NO_FRAMES,
                                       has_run && program->duration_ns);
    runner->ticks = program->ticks;
    return is_open && ht_worker_open(&runner->worker, runner->ticks, error);
}

static bool take_pass(ht_pass_runner *runner, size_t backend, ht_job_kind kind, ht_case *measured,
                      ht_error *error) {
    (void)measured;
    ht_job *job = runner->worker.job;
    ht_runner_prepare(runner, job, backend, kind);
    return ht_program_take_pass(&runner->program, backend, job, error) &&
           ht_check_machine(&job->result, error);
}

/* Its length is that of its longest series. */
static void describe(const ht_pass_runner *runner, ht_scenario *scenario) {
    scenario->ticks = scenario->warmup + 1;
    for (size_t index = 0; index < scenario->case_count; index++) {
        if (scenario->cases[index].length > scenario->ticks) {
            scenario->ticks = scenario->cases[index].length - 1;
        }
    }
    ht_describe_program(&runner->program, scenario);
}

const ht_executor ht_program_executor = {
    .stage = "first run, which is discarded (--ticks or --duration stops one that never ends)",
    .take_pass = take_pass,
    .open = open_program,
    .describe = describe,
    .runs_alone = true};
