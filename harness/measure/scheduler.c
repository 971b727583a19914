#include "harness/measure/scheduler.h"

#include "allocators/sizes.h"
#include "base/os/clock.h"
#include "harness/analysis/case_spread.h"
#include "harness/analysis/reduce.h"
#include "harness/analysis/relation.h"
#include "harness/measure/callgrind.h"
#include "harness/measure/describe.h"
#include "harness/measure/hyperfine.h"
#include "harness/measure/program_notes.h"
#include "harness/measure/rounds.h"
#include "harness/measure/samples.h"
#include "harness/measure/turns.h"
#include "harness/store/heap_map.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Roughly how many passes could run in the time of one under callgrind. */
enum { CALLGRIND_STEPS = 25 };

enum { MOST_FULL_ROUNDS = 30 };

/* Series go to disk as soon as they are taken, and are read back one case at a time, so memory does
 * not grow with the number of backends. */
typedef struct {
    ht_run *run;
    const ht_method *method;
    ht_pass_runner runner;
    json_t *scenario;
    json_t *cases;
    size_t case_count;
    bool *is_racing; /* by case: it takes part in the next timing round */
} measuring;

static size_t first_rounds(const ht_method *method) {
    return method->repeats ? method->repeats : HT_LEAST_PASSES;
}

size_t ht_measure_steps(const ht_scenario_plan *planned, const ht_method *method) {
    const size_t passes = 1 + first_rounds(method) +
                          (method->with_hyperfine ? HT_HYPERFINE_RUNS : 0) +
                          (method->with_callgrind ? CALLGRIND_STEPS : 0);
    return 1 + planned->backend_count * passes;
}

/* 0 to `count` - 1 in a random order, to free. */
static size_t *fresh_order(size_t count) {
    ht_random random = ht_random_for(ht_now_ns(), (uint64_t)getpid(), 0);
    size_t *order = ht_allocate(count, sizeof *order);
    for (size_t index = 0; index < count; index++) {
        const size_t other = ht_random_below(&random, index + 1);
        order[index] = order[other];
        order[other] = index;
    }
    return order;
}

static bool is_ok(const json_t *entry) {
    return ht_text_equal(ht_json_text(entry, "status"), "ok");
}

static ht_str96 spell_checksum(uint64_t checksum) {
    return ht_str96_format("%016" PRIx64, checksum);
}

static void record_ending(json_t *entry, const ht_result *result) {
    ht_json_set_text(entry, "status", ht_status_name(result->status));
    ht_json_set_text(entry, "checksum",
                     result->checksum ? spell_checksum(result->checksum).text : NULL);
    if (result->status != HT_STATUS_OK) {
        ht_json_set_number(entry, "tick", (double)(result->sample_count - result->has_failed_tick));
        ht_json_set_text(entry, "reason", result->reason.text);
    }
}

static bool write_series(const ht_run *run, const json_t *owner, const ht_series *series,
                         ht_error *error) {
    char *path = ht_run_path(run, ht_json_text(owner, "series"), error);
    const bool is_written = path && ht_series_write(series, path, error);
    free(path);
    return is_written;
}

static bool read_series(const ht_run *run, const json_t *owner, ht_series *series,
                        ht_error *error) {
    char *path = ht_run_path(run, ht_json_text(owner, "series"), error);
    const bool is_read = path && ht_series_read(series, path, error);
    free(path);
    return is_read;
}

static bool take_memory_pass(measuring *state, size_t backend, ht_series *series, ht_error *error) {
    if (!ht_runner_take_pass(&state->runner, backend, HT_JOB_MEMORY, NULL, error)) {
        return false;
    }
    const ht_job *job = state->runner.worker.job;
    const ht_result *result = &job->result;
    const char *slash = strrchr(result->malloc_path, '/');
    json_t *entry = json_array_get(state->cases, backend);
    record_ending(entry, result);
    ht_json_set_text(entry, "malloc_library", slash ? slash + 1 : NULL);
    ht_json_set_text(entry, "malloc_path", slash ? result->malloc_path : NULL);
    ht_json_set_text(entry, "rss_source", *result->rss_source ? result->rss_source : NULL);
    ht_json_set_number(entry, "rows", (double)result->sample_count);
    *series = ht_series_of_pass(job);
    return ht_case_write_heap_map(state->run, entry, &result->heap_map, error);
}

/* The figures that can differ from one memory pass to the next. */
static json_t *describe_memory_pass(const ht_series *series) {
    json_t *metrics = json_object();
    for (const ht_metric *metric = ht_metrics; metric->name; metric++) {
        if (metric->kind == HT_OF_RSS || metric->kind == HT_OF_ACCOUNTING) {
            ht_json_set_number(metrics, metric->name, ht_metric_of(metric, series, 0));
        }
    }
    return json_pack("{s:o}", "metrics", metrics);
}

static size_t pass_nearest_median(const json_t *entry, const json_t *passes) {
    const char *name = ht_criteria[HT_BY_PEAK_RSS].metric;
    const double median = ht_json_number(json_object_get(entry, "metrics"), name);
    size_t nearest = 0;
    double least = INFINITY;
    for (size_t pass = 0; pass < json_array_size(passes); pass++) {
        const json_t *metrics = json_object_get(json_array_get(passes, pass), "metrics");
        const double distance = fabs(ht_json_number(metrics, name) - median);
        nearest = distance <= least ? pass : nearest;
        least = fmin(least, distance);
    }
    return nearest;
}

/* The case keeps the series of the pass with the median peak, or of the one that failed. */
static bool take_memory_passes(measuring *state, size_t backend, ht_error *error) {
    json_t *entry = json_array_get(state->cases, backend);
    json_t *passes = json_array();
    ht_series all[HT_MOST_MEMORY_PASSES] = {0};
    size_t count = 0;
    bool is_done = true;
    do {
        is_done = take_memory_pass(state, backend, &all[count], error);
        json_array_append_new(passes, describe_memory_pass(&all[count++]));
    } while (is_done && is_ok(entry) && !state->method->takes_one_memory_pass &&
             ht_needs_memory_pass(entry, passes, state->method->repeats));
    size_t kept = count - 1;
    json_object_set_new(entry, "metrics",
                        ht_metrics_of_case(&all[kept], state->runner.planned->scenario->warmup));
    if (is_ok(entry) && count > 1) {
        json_object_set(entry, "memory_passes", passes);
        ht_take_medians(entry, passes, count);
        kept = pass_nearest_median(entry, passes);
    }
    is_done = is_done && write_series(state->run, entry, &all[kept], error);
    for (size_t index = 0; index < count; index++) {
        ht_series_free(&all[index]);
    }
    json_decref(passes);
    return is_done;
}

static bool add_timing_pass(void *context, size_t backend, const ht_job *job, ht_error *error) {
    const measuring *state = context;
    json_t *entry = json_array_get(state->cases, backend);
    if (job->result.status != HT_STATUS_OK) {
        record_ending(entry, &job->result);
        return true;
    }
    json_t *passes = ht_json_array_at(entry, "passes");
    const char *own_path = ht_json_text(entry, "series");
    char *path = ht_format("passes/%.*s-%zu.csv", (int)(strlen(own_path) - strlen(".csv")),
                           own_path, json_array_size(passes) + 1);
    ht_series series = ht_series_of_pass(job);
    json_t *pass =
        json_pack("{s:s, s:I, s:o}", "series", path, "pass_ns", (json_int_t)job->result.pass_ns,
                  "metrics", ht_runner_time_metrics(&state->runner, &series));
    if (job->is_program) {
        ht_json_set_number(pass, "rows", (double)series.length);
    }
    json_array_append_new(passes, pass);
    const bool is_written = write_series(state->run, pass, &series, error);
    ht_series_free(&series);
    free(path);
    return is_written;
}

static bool take_timing_pass(measuring *state, size_t backend, ht_error *error) {
    return !state->is_racing[backend] ||
           (ht_runner_take_pass(&state->runner, backend, HT_JOB_TIMING, NULL, error) &&
            add_timing_pass(state, backend, state->runner.worker.job, error));
}

static bool take_hyperfine(measuring *state, size_t backend, ht_error *error) {
    json_t *entry = json_array_get(state->cases, backend);
    json_t *timing = NULL;
    if (!ht_hyperfine_time(&state->runner, backend, &timing, error)) {
        return false;
    }
    if (timing) {
        json_object_set_new(entry, "hyperfine", timing);
    } else {
        record_ending(entry, &state->runner.worker.job->result);
    }
    return true;
}

static bool take_callgrind(measuring *state, size_t backend, ht_error *error) {
    json_t *entry = json_array_get(state->cases, backend);
    json_t *profile = NULL;
    if (!ht_callgrind_count(&state->runner, backend, &profile, error)) {
        return false;
    }
    if (profile) {
        json_object_update_new(entry, profile);
    } else {
        record_ending(entry, &state->runner.worker.job->result);
    }
    return true;
}

/* Gives each case that is still ok a turn, in a fresh order. */
static bool take_round(measuring *state, bool (*take)(measuring *, size_t, ht_error *),
                       size_t steps, ht_error *error) {
    size_t *order = fresh_order(state->case_count);
    bool is_going = true;
    for (size_t turn = 0; is_going && turn < state->case_count; turn++) {
        is_going =
            !is_ok(json_array_get(state->cases, order[turn])) || take(state, order[turn], error);
        ht_progress_step(state->runner.progress, steps);
    }
    free(order);
    return is_going;
}

/* Only routes need turns, and only unpaced cases that fit in memory together can take them. */
static bool takes_turns(const measuring *state) {
    double bytes = 0;
    for (size_t backend = 0; backend < state->case_count; backend++) {
        const json_t *metrics = json_object_get(json_array_get(state->cases, backend), "metrics");
        bytes += fmax(ht_json_number(metrics, "peak_rss_bytes"), 0) + HT_HARNESS_BYTES;
    }
    return json_array_size(json_object_get(state->scenario, "routes")) &&
           !state->runner.worker.job->pace_ns && bytes <= (double)state->runner.limits.most_bytes;
}

static bool take_timing_round(measuring *state, size_t steps, ht_error *error) {
    if (!takes_turns(state)) {
        return take_round(state, take_timing_pass, steps, error);
    }
    size_t *order = fresh_order(state->case_count);
    size_t count = 0;
    for (size_t turn = 0; turn < state->case_count; turn++) {
        order[count] = order[turn];
        count += state->is_racing[order[turn]] && is_ok(json_array_get(state->cases, order[turn]));
    }
    const bool is_done = ht_take_turns(&state->runner, order, count, add_timing_pass, state, error);
    ht_progress_step(state->runner.progress, steps * state->case_count);
    free(order);
    return is_done;
}

/* A round is started only if it should end in time, going by the one before it. */
static bool add_rounds(measuring *state, uint64_t first_rounds_ns, ht_error *error) {
    const uint64_t limit_ns = state->method->extra_time_ns ? state->method->extra_time_ns
                                                           : ht_default_extra_time(first_rounds_ns);
    const uint64_t start_ns = ht_now_ns();
    size_t racing_count = state->case_count;
    uint64_t pass_ns = first_rounds_ns / HT_LEAST_PASSES / racing_count;
    ht_json_set_number(state->scenario, "extra_time_ns", (double)limit_ns);
    const bool keeps_all = state->method->keeps_every_case;
    for (size_t rounds = HT_LEAST_PASSES; rounds < (keeps_all ? MOST_FULL_ROUNDS : HT_MOST_ROUNDS);
         rounds++) {
        const bool is_look = !keeps_all && ht_next_look(rounds - 1) == rounds;
        if (is_look && !ht_drop_settled(state->scenario, state->cases, state->is_racing,
                                        &racing_count, error)) {
            return false;
        }
        const uint64_t now_ns = ht_now_ns();
        if (racing_count < 2 || now_ns - start_ns + pass_ns * racing_count > limit_ns) {
            break;
        }
        if (is_look) {
            ht_progress_stage(state->runner.progress, "%s: timing round %zu, for %zu undecided",
                              state->runner.planned->key, rounds + 1, racing_count);
        }
        if (!take_timing_round(state, 0, error)) {
            return false;
        }
        pass_ns = (ht_now_ns() - now_ns) / racing_count;
    }
    return true;
}

static bool take_passes(measuring *state, ht_error *error) {
    ht_progress *progress = state->runner.progress;
    const char *key = state->runner.planned->key;
    const size_t rounds = state->runner.program.duration_ns ? 0 : first_rounds(state->method);
    ht_progress_stage(progress, "%s: memory pass", key);
    bool is_going = take_round(state, take_memory_passes, 1, error);
    const uint64_t start_ns = ht_now_ns();
    for (size_t round = 1; is_going && round <= rounds; round++) {
        ht_progress_stage(progress, "%s: timing round %zu of %zu", key, round, rounds);
        is_going = take_timing_round(state, 1, error);
    }
    if (is_going && rounds && !state->method->repeats) {
        is_going = add_rounds(state, ht_now_ns() - start_ns, error);
    }
    if (is_going && state->method->with_hyperfine) {
        ht_progress_stage(progress, "%s: hyperfine", key);
        is_going = take_round(state, take_hyperfine, HT_HYPERFINE_RUNS, error);
    }
    if (is_going && state->method->with_callgrind) {
        ht_progress_stage(progress, "%s: callgrind", key);
        is_going = take_round(state, take_callgrind, CALLGRIND_STEPS, error);
    }
    return is_going;
}

static double median_pass_ns(const json_t *passes) {
    const size_t count = json_array_size(passes);
    double *values = ht_allocate(count, sizeof *values);
    for (size_t pass = 0; pass < count; pass++) {
        values[pass] = ht_json_number(json_array_get(passes, pass), "pass_ns");
    }
    const double median = round(ht_median(values, count));
    free(values);
    return median;
}

/* A stall of the machine hits another tick in each pass, so the series of medians is free of it.
 * The case's figure is that series' own, so that tables and charts agree. */
static void add_worst_tick(json_t *entry, const ht_series *raw, const ht_series *medians,
                           size_t warmup) {
    json_t *passes = json_object_get(entry, "passes");
    size_t worst = SIZE_MAX;
    double worst_ns = -1;
    for (size_t tick = warmup + 1; tick < medians->length; tick++) {
        if (ht_series_at(medians, HT_TICK_NS, tick) > worst_ns) {
            worst = tick;
            worst_ns = ht_series_at(medians, HT_TICK_NS, tick);
        }
    }
    for (size_t pass = 0; worst != SIZE_MAX && pass < json_array_size(passes); pass++) {
        ht_json_set_number(json_object_get(json_array_get(passes, pass), "metrics"), HT_WORST_TICK,
                           ht_series_at(&raw[pass], HT_TICK_NS, worst));
        ht_json_set_number(json_object_get(entry, "metrics"), HT_WORST_TICK, worst_ns);
    }
}

/* A program that runs for a set time has more frames where it is faster, and the same total. */
static void keep_common_frames(const ht_pass_runner *runner, json_t *pass, ht_series *series) {
    static const ht_column columns[] = {HT_TICK_NS, HT_WAIT_NS, HT_CPU_NS};
    const ht_work_seen *work = &runner->program.work;
    if (work->least_ticks != work->most_ticks && ht_runner_times_ticks(runner)) {
        for (size_t cell = work->least_ticks * HT_LENGTH(columns);
             cell < series->length * HT_LENGTH(columns); cell++) {
            ht_series_column(series,
                             columns[cell % HT_LENGTH(columns)])[cell / HT_LENGTH(columns)] = NAN;
        }
        json_object_set_new(pass, "metrics", ht_runner_time_metrics(runner, series));
    }
}

/* A case that failed is never ranked, so it keeps no times. */
static bool sum_up(const measuring *state, json_t *entry, ht_error *error) {
    const ht_run *run = state->run;
    json_t *passes = ht_json_array_at(entry, "passes");
    if (!is_ok(entry)) {
        json_array_clear(passes);
    }
    const size_t count = json_array_size(passes);
    const size_t summed = ht_min(count, ht_count_shared_rounds(state->cases));
    ht_series *all = ht_allocate(count + 1, sizeof *all);
    bool is_done = read_series(run, entry, &all[count], error);
    for (size_t pass = 0; is_done && pass < count; pass++) {
        is_done = read_series(run, json_array_get(passes, pass), &all[pass], error);
        keep_common_frames(&state->runner, json_array_get(passes, pass), &all[pass]);
    }
    if (is_done) {
        ht_series_add_times(&all[count], all, ht_runner_times_ticks(&state->runner) ? summed : 0);
        json_object_set_new(
            entry, "metrics",
            ht_metrics_of_case(&all[count], state->runner.planned->scenario->warmup));
        ht_take_medians(entry, passes, summed);
        if (summed < count) {
            ht_json_set_number(entry, "summed_passes", (double)summed);
        }
        add_worst_tick(entry, all, &all[count], state->runner.planned->scenario->warmup);
        ht_take_medians(entry, json_object_get(entry, "memory_passes"), HT_MOST_MEMORY_PASSES);
        ht_json_set_number(json_object_get(entry, "metrics"), "instructions",
                           ht_json_number(entry, "instructions"));
        json_object_del(entry, "instructions");
        ht_json_set_number(entry, "pass_ns", median_pass_ns(passes));
        is_done = count == 0 || write_series(run, entry, &all[count], error);
    }
    for (size_t index = 0; index <= count; index++) {
        ht_series_free(&all[index]);
    }
    free(all);
    return is_done;
}

/* Only now is a program's length known: it is that of its longest series. */
static void describe_program(const measuring *state) {
    if (ht_runs_program(&state->runner)) {
        double ticks = (double)state->runner.planned->scenario->warmup + 1;
        for (size_t index = 0; index < state->case_count; index++) {
            ticks = fmax(ticks, ht_json_number(json_array_get(state->cases, index), "rows") - 1);
        }
        ht_json_set_number(state->scenario, "ticks", ticks);
        ht_describe_program(&state->runner.program, state->scenario);
    }
}

static bool add_to_run(const measuring *state, ht_error *error) {
    const ht_result *model = &state->runner.model;
    json_t *scenario = json_incref(state->scenario);
    ht_json_set_text(scenario, "checksum",
                     model->is_finished && model->status == HT_STATUS_OK
                         ? spell_checksum(model->checksum).text
                         : NULL);
    describe_program(state);
    json_object_set_new(ht_json_object_at(state->run->json, "scenarios"),
                        state->runner.planned->key, scenario);
    json_array_extend(ht_json_array_at(state->run->json, "cases"), state->cases);
    return ht_run_refresh(state->run, error) && ht_run_save(state->run, error);
}

bool ht_measure(ht_run *run, const ht_scenario_plan *planned, const ht_method *method,
                ht_progress *progress, ht_error *error) {
    measuring *state = ht_allocate(1, sizeof *state);
    state->run = run;
    state->method = method;
    state->cases = json_array();
    state->scenario = ht_describe_planned(planned);
    json_object_update(state->scenario, method->annotations);
    ht_note_crowded_cores(planned, state->scenario);
    state->case_count = planned->backend_count;
    state->is_racing = ht_allocate(state->case_count, sizeof *state->is_racing);
    for (size_t backend = 0; backend < state->case_count; backend++) {
        json_array_append_new(state->cases, ht_describe_case(planned, backend));
        state->is_racing[backend] = true;
    }
    ht_progress_stage(
        progress, "%s: %s", planned->key,
        planned->scenario->program.path
            ? "first run, which is discarded (--ticks or --duration stops one that never ends)"
            : "dry run");
    bool is_done = ht_runner_open(&state->runner, planned, method->limits, progress, error);
    ht_progress_step(progress, 1);
    describe_program(state);
    is_done = is_done && take_passes(state, error);
    for (size_t backend = 0; is_done && backend < state->case_count; backend++) {
        is_done = sum_up(state, json_array_get(state->cases, backend), error);
    }
    is_done = is_done && add_to_run(state, error);
    ht_runner_close(&state->runner);
    json_decref(state->cases);
    json_decref(state->scenario);
    free(state->is_racing);
    free(state);
    return is_done;
}
