#include "harness/measure/ab_pairs.h"

#include "base/formats/json.h"
#include "base/os/clock.h"
#include "harness/measure/executors/samples.h"
#include "harness/measure/judged_times.h"
#include "harness/run/store/methods.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Every pass is kept until the end, so a long one's ticks are summed in stretches. */
enum { MOST_STRETCHES = 4096 };

/* Two subjects alone tell little of their variance. */
enum { LEAST_PAIRS = 10 };

/* Also leaves the pass in `series`, without preemption, unless it fails. */
static json_t *pass_here(ht_pass_runner *runner, size_t backend, ht_series *series,
                         ht_error *error) {
    if (runner->program.duration_ns &&
        runner->program.failure_count < runner->planned->backend_count) {
        ht_error_set(
            error,
            "the program has no frames and was stopped by the clock, so it has no time to compare");
        return NULL;
    }
    if (!ht_runner_take_pass(runner, backend, HT_JOB_TIMING, NULL, error)) {
        return NULL;
    }
    const ht_result *result = &runner->worker.job->result;
    if (result->status != HT_STATUS_OK) {
        ht_error_set(error, "%s: %s at tick %" PRIu64 ": %s",
                     runner->planned->backends[backend]->label, ht_status_name(result->status),
                     result->sample_count, result->reason.text);
        return NULL;
    }
    *series = ht_series_of_pass(runner->worker.job);
    json_t *pass = json_pack(
        "{s:s?, s:o, s:o}", "checksum",
        ht_runs_program(runner) ? NULL : ht_str96_format("%016" PRIx64, result->checksum).text,
        "metrics", ht_runner_time_metrics(runner, series), "methods", ht_describe_methods());
    ht_remove_preemption(series);
    json_object_set_new(pass, "unpreempted_metrics", ht_runner_time_metrics(runner, series));
    ht_timed_pass whole =
        ht_timed_pass_of(series, ht_metric_named("tick_p50_ns"), runner->planned->scenario->warmup);
    ht_json_set_number(pass, "gauge_ns", ht_calmest_gauge(&whole));
    ht_timed_pass_free(&whole);
    return pass;
}

json_t *ht_pass_alone(ht_pass_runner *runner, size_t backend, ht_error *error) {
    ht_series series = {0};
    json_t *pass = pass_here(runner, backend, &series, error);
    ht_series_free(&series);
    return pass;
}

static json_t *pass_elsewhere(const ht_texts *command, ht_error *error) {
    ht_ending ending;
    if (!ht_process_run(&(ht_command){.arguments = command->items}, &ending, error)) {
        return NULL;
    }
    const char *start = ending.output[0] == '{' ? ending.output : strstr(ending.output, "\n{");
    json_t *pass =
        ht_ended_well(&ending) && start ? json_loads(start, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    if (!pass) {
        ht_ending_explain(&ending, error);
        ht_error_prefix(error, "\"%s pass\" gave no result", command->items[0]);
    }
    return pass;
}

static bool has_our_methods(const json_t *pass) {
    json_t *ours = ht_describe_methods();
    const bool is_same = json_equal(ours, json_object_get(pass, "methods"));
    json_decref(ours);
    return is_same;
}

typedef struct {
    ht_timed_pass *passes[2];
    json_t *results[2]; /* of each pass, where the sides are commands */
    ht_str96 checksum;  /* that every pass must match */
} pairs;

static ht_timed_pass in_stretches(const ht_timed_pass *pass) {
    const size_t width = pass->tick_count / MOST_STRETCHES + 1;
    ht_timed_pass shorter = ht_timed_pass_make((pass->tick_count + width - 1) / width);
    for (size_t tick = 0; tick < pass->tick_count; tick++) {
        shorter.ns[tick / width] += pass->ns[tick];
        shorter.gauge_ns[tick / width] = pass->gauge_ns[tick];
    }
    return shorter;
}

/* A program's passes may differ in length, so a total is scaled to the length of the first. */
static ht_timed_pass take_ticks(ht_pairing *pairing, const ht_side *side, const ht_series *series) {
    const ht_metric *metric = ht_metric_named(pairing->metric);
    ht_timed_pass pass = ht_timed_pass_of(series, metric, side->runner->planned->scenario->warmup);
    if (ht_runs_program(side->runner) && ht_runner_times_ticks(side->runner) &&
        metric->reduction == HT_TOTAL && metric->column != HT_SHUTDOWN_NS) {
        const double frames = (double)pass.tick_count;
        pairing->first_frames = pairing->first_frames > 0 ? pairing->first_frames : frames;
        pairing->has_unrepeated_ticks |= frames != pairing->first_frames;
        for (size_t tick = 0; tick < pass.tick_count; tick++) {
            pass.ns[tick] *= pairing->first_frames / frames;
        }
    }
    const ht_timed_pass kept = in_stretches(&pass);
    ht_timed_pass_free(&pass);
    return kept;
}

static bool time_side(ht_pairing *pairing, pairs *taken, size_t which, ht_error *error) {
    const ht_side *side = &pairing->sides[which];
    ht_series series = {0};
    json_t *pass = side->command.count ? pass_elsewhere(&side->command, error)
                                       : pass_here(side->runner, side->backend, &series, error);
    if (!pass) {
        return false;
    }
    const ht_str96 own = ht_str96_format("%s", ht_json_text(pass, "checksum"));
    const double ns = ht_json_number(json_object_get(pass, "metrics"), pairing->metric);
    taken->passes[which][pairing->pair_count] =
        side->command.count ? ht_timed_pass_make(1) : take_ticks(pairing, side, &series);
    pairing->has_other_methods |= !has_our_methods(pass);
    json_array_append_new(taken->results[which], pass);
    ht_series_free(&series);
    taken->checksum = *taken->checksum.text ? taken->checksum : own;
    if (!ht_text_equal(own.text, taken->checksum.text)) {
        return HT_FAIL(error, "not comparable: the two did different work (checksums %s and %s)",
                       taken->checksum.text, own.text);
    }
    return ns > 0 || HT_FAIL(error, "this scenario spends no time in %s", pairing->metric);
}

/* Another build gives only its totals. What the machine added is left out if both can tell it. */
static void take_results(const ht_pairing *pairing, const pairs *taken) {
    const bool can_tell = json_object_get(json_array_get(taken->results[0], 0), "gauge_ns");
    for (size_t cell = 0; cell < 2 * pairing->pair_count; cell++) {
        const json_t *result = json_array_get(taken->results[cell % 2], cell / 2);
        const ht_timed_pass *pass = &taken->passes[cell % 2][cell / 2];
        *pass->ns = ht_json_number(
            json_object_get(result, can_tell ? "unpreempted_metrics" : "metrics"), pairing->metric);
        *pass->gauge_ns = can_tell ? ht_json_number(result, "gauge_ns") : NAN;
    }
}

static void estimate(ht_pairing *pairing, const pairs *taken) {
    const size_t count = pairing->pair_count;
    if (pairing->sides->command.count) {
        take_results(pairing, taken);
    }
    double calm_gauge_ns = NAN;
    for (size_t cell = 0; cell < 2 * count; cell++) {
        calm_gauge_ns = fmin(calm_gauge_ns, ht_calmest_gauge(&taken->passes[cell % 2][cell / 2]));
    }
    ht_pass_times times = ht_pass_times_make(2, count);
    times.has_unrepeated_ticks = pairing->has_unrepeated_ticks;
    for (size_t which = 0; which < 2; which++) {
        ht_pass_times_add(&times, which, taken->passes[which], count, calm_gauge_ns);
    }
    ht_round_fit fit = ht_fit_rounds(ht_times_to_compare(&times), HT_AB_CONFIDENCE);
    memcpy(pairing->ns, fit.ns, sizeof pairing->ns);
    pairing->ratio = ht_fitted_ratio(&fit, 1, 0);
    pairing->has_unrepeated_ticks = times.has_unrepeated_ticks;
    ht_round_fit_free(&fit);
    ht_pass_times_free(&times);
}

static bool take_pairs(ht_pairing *pairing, pairs *taken, ht_progress *progress, ht_error *error) {
    ht_random random = ht_random_for(ht_now_ns(), (uint64_t)getpid(), 0);
    size_t look = ht_max(pairing->least_pairs, LEAST_PAIRS);
    do {
        look = ht_min(look, pairing->most_pairs);
        ht_progress_stage(progress, "pair %zu of at most %zu", pairing->pair_count + 1,
                          pairing->most_pairs);
        for (; pairing->pair_count < look; pairing->pair_count++) {
            const size_t first = ht_random_below(&random, 2);
            if (!time_side(pairing, taken, first, error) ||
                !time_side(pairing, taken, 1 - first, error)) {
                return false;
            }
            ht_progress_step(progress, 1);
        }
        estimate(pairing, taken);
        look = ht_next_look(look);
    } while (pairing->pair_count < pairing->most_pairs &&
             !ht_is_settled(pairing->ratio, pairing->margin));
    return true;
}

bool ht_pairing_run(ht_pairing *pairing, ht_progress *progress, ht_error *error) {
    pairs taken = {{ht_allocate(pairing->most_pairs + 1, sizeof(ht_timed_pass)),
                    ht_allocate(pairing->most_pairs + 1, sizeof(ht_timed_pass))},
                   {json_array(), json_array()},
                   {""}};
    const bool is_done = take_pairs(pairing, &taken, progress, error);
    if (!is_done && pairing->pair_count) {
        estimate(pairing, &taken);
    }
    pairing->standing = is_done ? ht_standing_of(pairing->ratio, pairing->margin) : HT_UNDECIDED;
    for (size_t which = 0; which < 2; which++) {
        ht_work_seen_add(&pairing->work, &pairing->sides[which].runner->program.work);
        for (size_t pair = 0; pair <= pairing->pair_count; pair++) {
            ht_timed_pass_free(&taken.passes[which][pair]);
        }
        free(taken.passes[which]);
        json_decref(taken.results[which]);
    }
    return is_done;
}
