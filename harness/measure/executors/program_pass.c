#include "harness/measure/executors/program_pass.h"

#include "allocators/backends/strategy_adapter.h"
#include "base/quantity.h"
#include "harness/plan/malloc_spec.h"

#include <stdlib.h>
#include <string.h>

typedef struct ht_failure {
    ht_status status;
    ht_error reason;
} failure;

/* ---- How a run ended ---- */

static bool fail_with_output(failure *found, const ht_monitored_run *run, const char *cause) {
    enum { SHOWN_BYTES = 400 };
    char output[sizeof run->captured.output];
    ht_text_copy(output, sizeof output, run->captured.output);
    char *end = ht_text_trim(output);
    end += strlen(end) - ht_min(strlen(end), SHOWN_BYTES);
    end = end > output && strchr(end, '\n') ? strchr(end, '\n') + 1 : end;
    found->status = HT_STATUS_CRASHED;
    ht_error_set(&found->reason, "%s%s", cause, *end ? "; its output ends: " : "");
    for (const char *joint = ""; end; joint = " | ") {
        ht_text_append(found->reason.text, sizeof found->reason.text, "%s%s", joint,
                       ht_text_trim(strsep(&end, "\n")));
    }
    ht_text_make_printable(found->reason.text);
    return false;
}

static ht_program_end end_of(const ht_monitored_run *run) {
    return ht_end_of(&run->supervisor, ht_monitored_subject(run));
}

static bool was_stopped(const ht_monitored_run *run) {
    return end_of(run).kind == HT_END_STOPPED;
}

static bool check_exit_code(const ht_program_runner *runner, const ht_monitored_run *run, int code,
                            failure *found) {
    const bool is_stated =
        ht_setting_find(&runner->planned->scenario->settings, HT_TOP, "exit_code");
    if (code == runner->exit_code || (!code && !is_stated)) {
        return true;
    }
    return fail_with_output(
        found, run,
        is_stated || runner->seen.work.pass_count
            ? ht_str96_format("exit code %d, and not %d", code, runner->exit_code).text
            : ht_str96_format("exit code %d (if that means success, give --set exit_code=%d)", code,
                              code)
                  .text);
}

static bool check_ending(const ht_program_runner *runner, const ht_monitored_run *run,
                         ht_program_end end, failure *found) {
    switch (end.kind) {
    case HT_END_STOPPED:
        return true;
    case HT_END_EXITED:
        return check_exit_code(runner, run, (int)end.code, found);
    case HT_END_TIMED_OUT:
        found->status = HT_STATUS_TIMEOUT;
        return HT_FAIL(&found->reason,
                       "it ran longer than the limit of %s; --ticks or --duration stops a program "
                       "that never ends",
                       ht_show_ns((double)runner->limits.timeout_ns).text);
    case HT_END_HUNG:
        found->status = HT_STATUS_TIMEOUT;
        return HT_FAIL(&found->reason, "it hung: its frames stopped, and it did not end");
    case HT_END_OUTGREW:
        found->status = HT_STATUS_OVER_MEMORY;
        return HT_FAIL(&found->reason, "its RSS passed the limit of %s",
                       ht_show_bytes((double)runner->limits.most_bytes).text);
    default:
        return fail_with_output(found, run,
                                ht_str96_format("it %s", ht_show_end(end, 0).text).text);
    }
}

static bool check_malloc(const ht_spec *spec, const ht_monitor_job *job, ht_result *result,
                         failure *found) {
    if (!realpath(job->malloc_path, result->malloc_path)) {
        ht_text_copy(result->malloc_path, sizeof result->malloc_path, job->malloc_path);
    }
    found->status = HT_STATUS_CRASHED;
    return (*spec->heap.library ? ht_text_equal(result->malloc_path, spec->heap_path)
                                : job->has_glibc_malloc || job->has_linked_malloc) ||
           HT_FAIL(&found->reason,
                   "its malloc is served by %.400s, and not by %.400s: "
                   "LD_PRELOAD or a launcher puts one first",
                   result->malloc_path, spec->heap_path);
}

static bool check_subject(const ht_program_runner *runner, const ht_monitored_run *run,
                          failure *found) {
    const ht_survey *survey = &runner->survey;
    return ht_monitored_subject(run) ||
           fail_with_output(found, run,
                            survey->choice.source ? "it had no frames, unlike its first run"
                                                  : "the process to measure never started");
}

/* ---- Running ---- */

static bool execute(const ht_program_runner *runner, size_t backend, ht_monitor_mode mode,
                    const ht_trial_pass *trial, ht_monitored_run *run, ht_error *error) {
    const ht_scenario_source *scenario = runner->planned->scenario;
    const ht_spec *spec = runner->planned->backends[backend];
    if (!ht_monitored_open(run, runner->ticks, error)) {
        return false;
    }
    run->job->mode = mode;
    run->job->choice = runner->survey.choice;
    run->job->trim_every = runner->survey.choice.source ? ht_malloc_trim_period(spec) : 0;
    ht_text_copy(run->job->tick_function, sizeof run->job->tick_function,
                 ht_setting_text(&scenario->settings, HT_TOP, "tick_on"));
    if (trial) {
        run->job->trial = *trial->plan;
        for (size_t tick = 0; tick < trial->times.tick_count && tick <= runner->ticks; tick++) {
            run->job->frames[tick].open_lanes = trial->open_lanes[tick];
        }
    }
    return ht_monitored_execute(run, &scenario->program, &spec->heap, runner->limits,
                                runner->duration_ns, error);
}

/* A program that was stopped by the clock gets the same number of frames in every pass. Some end a
 * benchmark with an error code, so one that had frames is believed unless the scenario knows
 * better. */
static bool take_survey(ht_program_runner *runner, const ht_monitored_run *run, ht_error *error) {
    const ht_scenario_source *scenario = runner->planned->scenario;
    const ht_survey *survey = &runner->survey;
    const char *function = run->job->tick_function;
    const bool has_frames = survey->choice.source != HT_NO_FRAMES;
    const bool is_stopped = survey->end.kind == HT_END_STOPPED;
    runner->ticks = !has_frames  ? HT_MAX_TICKS
                    : is_stopped ? ht_min(survey->frame_count - 1, runner->ticks)
                                 : runner->ticks;
    runner->duration_ns = has_frames || !is_stopped ? 0 : runner->duration_ns;
    if (*function && survey->choice.source < HT_FROM_FUNCTION) {
        return HT_FAIL(error,
                       "--tick-on: %s does not import and call %s, or calls it only once (\"nm -D "
                       "-u\" lists its imports)",
                       survey->choice.name, function);
    }
    return !scenario->warmup || (has_frames && scenario->warmup + 1 < survey->frame_count) ||
           HT_FAIL(error, "warmup: %zu leaves none of the program's %zu frames to time",
                   scenario->warmup, (size_t)survey->frame_count);
}

/* Sets `has_ended_well`, or else adds a failure. */
static bool try_first_run(ht_program_runner *runner, bool *has_ended_well, ht_error *error) {
    const ht_setting *stated =
        ht_setting_find(&runner->planned->scenario->settings, HT_TOP, "exit_code");
    ht_monitored_run run;
    bool is_going = execute(runner, runner->failure_count, HT_MONITOR_SURVEY, NULL, &run, error);
    if (is_going) {
        is_going =
            ht_survey_read(&runner->survey, &run, &runner->planned->scenario->settings, error);
        const ht_program_end end = runner->survey.end;
        const bool is_believed = runner->survey.choice.source && end.kind == HT_END_EXITED;
        runner->exit_code = stated ? (int)stated->number : is_believed ? (int)end.code : 0;
        *has_ended_well =
            is_going && check_ending(runner, &run, end, &runner->failures[runner->failure_count]);
        if (is_going && !*has_ended_well && runner->survey.frame_count) {
            ht_error_prefix(&runner->failures[runner->failure_count].reason,
                            "in frame %zu of the first run, which is not measured",
                            (size_t)runner->survey.frame_count);
        }
        runner->failure_count += !*has_ended_well;
        is_going = is_going && (!*has_ended_well || take_survey(runner, &run, error));
        error->is_bad_input = !is_going;
    }
    ht_monitored_close(&run);
    return is_going;
}

bool ht_program_open(ht_program_runner *runner, const ht_scenario_plan *planned, ht_command limits,
                     ht_error *error) {
    const ht_settings *settings = &planned->scenario->settings;
    runner->planned = planned;
    runner->limits = limits;
    runner->limits.forbids_huge_pages = !ht_wants_huge_pages(settings);
    runner->ticks = planned->scenario->ticks;
    runner->duration_ns = ht_setting_size(settings, HT_TOP, "duration");
    runner->failures = ht_allocate(planned->backend_count, sizeof *runner->failures);
    bool is_going = true;
    for (bool has_ended_well = false;
         is_going && !has_ended_well && runner->failure_count < planned->backend_count;) {
        is_going = try_first_run(runner, &has_ended_well, error);
    }
    return is_going;
}

void ht_program_close(ht_program_runner *runner) {
    free(runner->failures);
    runner->failures = NULL;
    ht_struct_free(&runner->seen, ht_program_seen_fields);
    runner->seen = (ht_program_seen){0};
}

/* ---- From the monitor's frames to a job's samples ---- */

static ht_sample memory_sample(const ht_frame *frame) {
    return (ht_sample){.usage = frame->usage,
                       .rss_bytes = frame->rss_bytes,
                       .peak_rss_bytes = frame->peak_rss_bytes,
                       .peak_footprint_bytes = HT_UNKNOWN,
                       .anonymous_bytes = frame->anonymous_bytes,
                       .page_faults = frame->page_faults};
}

static ht_sample timing_sample(const ht_program_runner *runner, const ht_frame *frame,
                               bool is_frame) {
    const uint64_t wall_ns = frame->end_ns - ht_min(frame->end_ns, frame->start_ns);
    ht_sample sample = {.wait_ns = ht_min(frame->wait_ns, wall_ns), .cpu_ns = frame->cpu_ns};
    sample.ns[HT_PHASE_INTERLEAVED] = wall_ns - sample.wait_ns;
    if (is_frame && runner->survey.choice.source != HT_NO_FRAMES) {
        /* It may have been preempted while it presented, which is left out already. */
        const uint64_t preempted_ns = ht_min(frame->preempted_ns, wall_ns);
        sample.preempted_ns = preempted_ns - ht_min(preempted_ns, sample.wait_ns);
        sample.gauge_ns = frame->gauge_ns;
    }
    return sample;
}

static ht_sample count_timing_sample(ht_program_runner *runner, const ht_frame *frame,
                                     bool is_frame) {
    const ht_sample sample = timing_sample(runner, frame, is_frame);
    runner->seen.work_ns += is_frame ? sample.ns[HT_PHASE_INTERLEAVED] : 0;
    runner->seen.wait_ns += is_frame ? sample.wait_ns : 0;
    runner->seen.cpu_ns += is_frame ? sample.cpu_ns : 0;
    return sample;
}

/* The monitor sees neither the loader's work before it, nor the kernel's after it. Without frames,
 * the whole run is tick 1. */
static uint64_t complete_times(const ht_monitored_run *run, size_t count) {
    ht_frame *frames = run->job->frames;
    const uint64_t start_ns = ht_process_start_ns(&run->job->log, ht_monitored_subject(run));
    frames[0].start_ns = start_ns;
    if (run->job->has_shutdown && ht_monitored_subject(run)->end_ns) {
        frames[count - 1].end_ns = ht_monitored_subject(run)->end_ns;
    }
    if (run->job->choice.source == HT_NO_FRAMES && count > 1) {
        frames[1].start_ns = start_ns;
        frames[1].cpu_ns += frames[0].cpu_ns;
        frames[0] = (ht_frame){0};
    }
    return frames[count - 1].end_ns - start_ns;
}

static void take_samples(ht_program_runner *runner, const ht_monitored_run *run, ht_job *job) {
    const ht_monitor_job *monitored = run->job;
    const size_t count = ht_monitored_subject(run)
                             ? ht_min(monitored->frame_count, ht_min(runner->ticks, job->ticks) + 1)
                             : 0;
    const bool is_timing = job->kind == HT_JOB_TIMING;
    job->result.sample_count = count;
    job->result.pass_ns = is_timing && count ? complete_times(run, count) : 0;
    job->workload_plan.shutdown_tick =
        monitored->has_shutdown && monitored->choice.source ? count - 1 : 0;
    /* A mean must not be made of the few ticks before the first thread started. */
    for (size_t tick = 0; monitored->has_hidden_heap && tick < count; tick++) {
        run->job->frames[tick].usage = HT_USAGE_UNKNOWN;
    }
    for (size_t tick = 0; tick < count; tick++) {
        job->samples[tick] = is_timing
                                 ? count_timing_sample(runner, &monitored->frames[tick],
                                                       tick > runner->planned->scenario->warmup &&
                                                           tick != job->workload_plan.shutdown_tick)
                                 : memory_sample(&monitored->frames[tick]);
    }
    ht_program_seen *seen = &runner->seen;
    while (!is_timing && seen->phase_count < ht_min(monitored->phase_count, HT_MARKS_MAX)) {
        const ht_tick_label *phase = &monitored->phases[seen->phase_count];
        seen->phases = ht_reallocate(seen->phases, seen->phase_count + 1, sizeof *seen->phases);
        seen->phases[seen->phase_count] =
            (ht_tick_mark){phase->tick, ht_format("%.95s", phase->label.text)};
        ht_text_make_printable(seen->phases[seen->phase_count++].label);
    }
}

static bool check_samples(const ht_program_runner *runner, const ht_job *job, failure *found) {
    for (size_t tick = 0; job->kind == HT_JOB_MEMORY && tick < job->result.sample_count; tick++) {
        found->status = job->samples[tick].rss_bytes ? HT_STATUS_OVER_MEMORY : HT_STATUS_CRASHED;
        if (!job->samples[tick].rss_bytes) {
            return HT_FAIL(&found->reason, "its memory cannot be read from /proc/self in tick %zu",
                           tick);
        }
        if (job->samples[tick].peak_rss_bytes > runner->limits.most_bytes) {
            return HT_FAIL(&found->reason, "its RSS reached %s in tick %zu, past the limit of %s",
                           ht_show_bytes((double)job->samples[tick].peak_rss_bytes).text, tick,
                           ht_show_bytes((double)runner->limits.most_bytes).text);
        }
    }
    found->status = HT_STATUS_DIVERGED;
    return job->result.sample_count >= HT_LEAST_FRAMES ||
           HT_FAIL(&found->reason, "it ended in its first tick");
}

static void note_work(ht_program_runner *runner, const ht_monitored_run *run, const ht_job *job) {
    const uint64_t ticks = job->result.sample_count - 1;
    const uint64_t code = end_of(run).code;
    ht_work_seen_add(&runner->seen.work,
                     &(ht_work_seen){1, ticks, ticks, job->workload_plan.shutdown_tick != 0,
                                     was_stopped(run), code, code, run->output_hash >> 1, false});
}

bool ht_program_take_pass(ht_program_runner *runner, size_t backend, ht_job *job, ht_error *error) {
    ht_result *result = &job->result;
    job->is_program = true;
    if (backend < runner->failure_count) {
        result->status = runner->failures[backend].status;
        result->reason = runner->failures[backend].reason;
        return true;
    }
    ht_monitored_run run;
    failure found;
    const bool has_run =
        execute(runner, backend, job->kind == HT_JOB_TIMING ? HT_MONITOR_TIMING : HT_MONITOR_MEMORY,
                NULL, &run, error);
    if (has_run) {
        take_samples(runner, &run, job);
        result->is_finished =
            check_ending(runner, &run, end_of(&run), &found) &&
            check_subject(runner, &run, &found) &&
            check_malloc(runner->planned->backends[backend], run.job, result, &found) &&
            check_samples(runner, job, &found);
    }
    if (has_run && result->is_finished) {
        note_work(runner, &run, job);
        runner->seen.has_deep_module |= run.job->has_deep_module;
        if (run.job->has_linked_malloc && !*runner->planned->backends[backend]->heap.library) {
            ht_set_text(&runner->seen.linked_malloc, basename(run.job->malloc_path));
        }
    } else if (has_run) {
        result->status = found.status;
        result->reason = found.reason;
    }
    ht_monitored_close(&run);
    return has_run;
}

bool ht_program_take_trial(const ht_program_runner *runner, size_t backend, ht_trial_pass *pass,
                           ht_error *error) {
    ht_monitored_run run;
    const bool has_run = execute(runner, backend, HT_MONITOR_TIMING, pass, &run, error);
    if (has_run) {
        failure found = {0};
        const size_t frame_count = run.job->frame_count - run.job->has_shutdown;
        pass->has_ended_well =
            check_ending(runner, &run, end_of(&run), &found) && check_subject(runner, &run, &found);
        pass->failure = found.reason;
        pass->tally = run.job->tally;
        for (size_t tick = 0; tick < pass->times.tick_count; tick++) {
            const ht_sample sample = tick && tick < ht_min(frame_count, runner->ticks + 1)
                                         ? timing_sample(runner, &run.job->frames[tick], true)
                                         : (ht_sample){0};
            const uint64_t ns = sample.ns[HT_PHASE_INTERLEAVED];
            pass->times.ns[tick] = (double)(ns - ht_min(sample.preempted_ns, ns));
            pass->times.gauge_ns[tick] = (double)sample.gauge_ns;
        }
    }
    ht_monitored_close(&run);
    return has_run;
}
