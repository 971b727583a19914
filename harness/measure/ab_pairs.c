#include "harness/measure/ab_pairs.h"

#include "base/os/clock.h"
#include "harness/measure/executors/samples.h"
#include "harness/measure/executors/worker_executor.h"
#include "harness/measure/judged_times.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Every pass is kept until the end, so a long one's ticks are summed in stretches. */
enum { MOST_STRETCHES = 4096 };

/* Two subjects alone tell little of their variance, or of what a crowded core costs them. */
enum { LEAST_PAIRS = 20 };

/* Also leaves the pass in `series`, without preemption, unless it fails. */
static bool pass_here(ht_pass_runner *runner, size_t backend, ht_lone_pass *pass, ht_series *series,
                      ht_error *error) {
    if (!runner->traits.has_times) {
        return HT_FAIL(
            error,
            "the program has no frames and was stopped by the clock, so it has no time to compare");
    }
    if (!ht_runner_take_pass(runner, backend, HT_JOB_TIMING, error)) {
        return false;
    }
    const ht_result *result = &runner->worker.job->result;
    if (result->status != HT_STATUS_OK) {
        ht_error_set(error, "%s: %s at tick %" PRIu64 ": %s",
                     runner->planned->backends[backend]->label, ht_status_name(result->status),
                     result->sample_count, result->reason.text);
        return false;
    }
    *series = ht_series_of_pass(runner->worker.job);
    pass->checksum = ht_spell_checksum(result->checksum);
    pass->method = HT_METHOD;
    pass->metrics = ht_runner_time_metrics(runner, series);
    ht_remove_preemption(series);
    pass->unpreempted_metrics = ht_runner_time_metrics(runner, series);
    ht_timed_pass whole =
        ht_timed_pass_of(series, HT_METRIC(tick_p50_ns), runner->planned->scenario->warmup);
    pass->gauge_ns = ht_calmest_gauge(&whole);
    ht_timed_pass_free(&whole);
    return true;
}

bool ht_pass_alone(ht_pass_runner *runner, size_t backend, ht_lone_pass *pass, ht_error *error) {
    ht_series series = {0};
    const bool is_taken = pass_here(runner, backend, pass, &series, error);
    ht_series_free(&series);
    return is_taken;
}

static bool pass_elsewhere(const ht_texts *command, ht_lone_pass *pass, ht_error *error) {
    ht_ending ending;
    if (!ht_process_run(&(ht_command){.arguments = command->items}, &ending, error)) {
        return false;
    }
    if (ht_ended_well(&ending) && ht_lone_pass_parse(pass, ending.output)) {
        return true;
    }
    ht_ending_explain(&ending, error);
    return HT_FAIL_IN(error, "\"%s pass\" gave no result", command->items[0]);
}

typedef struct {
    ht_timed_pass *passes[2];
    ht_lone_pass *results[2];
    ht_str96 checksum; /* that every pass must match */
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
    const ht_metric *metric = pairing->metric;
    ht_timed_pass pass = ht_timed_pass_of(series, metric, side->runner->planned->scenario->warmup);
    if (!side->runner->traits.has_checksum && side->runner->traits.times_ticks &&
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
    ht_lone_pass *pass = &taken->results[which][pairing->pair_count];
    if (!(side->command.count ? pass_elsewhere(&side->command, pass, error)
                              : pass_here(side->runner, side->backend, pass, &series, error))) {
        return false;
    }
    const ht_str96 own = pass->checksum;
    const double ns = pass->metrics.at[pairing->metric->place];
    taken->passes[which][pairing->pair_count] =
        side->command.count ? ht_timed_pass_make(1) : take_ticks(pairing, side, &series);
    pairing->has_other_methods |= pass->method != HT_METHOD;
    ht_series_free(&series);
    taken->checksum = *taken->checksum.text ? taken->checksum : own;
    if (!ht_text_equal(own.text, taken->checksum.text)) {
        return HT_FAIL(error, "not comparable: the two did different work (checksums %s and %s)",
                       taken->checksum.text, own.text);
    }
    return ns > 0 || HT_FAIL(error, "this scenario spends no time in %s", pairing->metric->name);
}

/* Another build gives only its totals. What the machine added is left out if both can tell it. */
static void take_results(const ht_pairing *pairing, const pairs *taken) {
    const size_t place = pairing->metric->place;
    const bool can_tell = !isnan(taken->results[0]->unpreempted_metrics.at[place]);
    for (size_t cell = 0; cell < 2 * pairing->pair_count; cell++) {
        const ht_lone_pass *result = &taken->results[cell % 2][cell / 2];
        const ht_timed_pass *pass = &taken->passes[cell % 2][cell / 2];
        *pass->ns = can_tell ? result->unpreempted_metrics.at[place] : result->metrics.at[place];
        *pass->gauge_ns = can_tell ? result->gauge_ns : NAN;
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
                   {ht_allocate(pairing->most_pairs + 1, sizeof(ht_lone_pass)),
                    ht_allocate(pairing->most_pairs + 1, sizeof(ht_lone_pass))},
                   {""}};
    const bool is_done = take_pairs(pairing, &taken, progress, error);
    if (!is_done && pairing->pair_count) {
        estimate(pairing, &taken);
    }
    pairing->standing = is_done ? ht_standing_of(pairing->ratio, pairing->margin) : HT_UNDECIDED;
    for (size_t which = 0; which < 2; which++) {
        ht_work_seen_add(&pairing->work, &pairing->sides[which].runner->program.seen.work);
        for (size_t pair = 0; pair <= pairing->pair_count; pair++) {
            ht_timed_pass_free(&taken.passes[which][pair]);
        }
        free(taken.passes[which]);
        free(taken.results[which]);
    }
    return is_done;
}
