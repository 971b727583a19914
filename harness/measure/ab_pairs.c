#include "harness/measure/ab_pairs.h"

#include "base/formats/json.h"
#include "base/os/clock.h"
#include "harness/measure/samples.h"
#include "harness/store/methods.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

json_t *ht_pass_alone(ht_pass_runner *runner, size_t backend, ht_error *error) {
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
    ht_series series = ht_series_of_pass(runner->worker.job);
    json_t *pass = json_pack(
        "{s:s?, s:o, s:o}", "checksum",
        ht_runs_program(runner) ? NULL : ht_str96_format("%016" PRIx64, result->checksum).text,
        "metrics", ht_runner_time_metrics(runner, &series), "methods", ht_describe_methods());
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

/* A program's passes may differ in length, so a total is scaled to the length of the first. */
static double scale_to_first_pass(const ht_pairing *pairing, const ht_side *side,
                                  double *first_frames) {
    const ht_metric *metric = ht_metric_named(pairing->metric);
    if (side->command.count || !ht_runs_program(side->runner) ||
        !ht_runner_times_ticks(side->runner) || metric->reduction != HT_TOTAL ||
        metric->column == HT_SHUTDOWN_NS) {
        return 1;
    }
    const ht_job *job = side->runner->worker.job;
    const double frames = (double)job->result.sample_count - 1 -
                          (job->workload_plan.shutdown_tick != 0) -
                          (double)side->runner->planned->scenario->warmup;
    *first_frames = *first_frames > 0 ? *first_frames : frames;
    return *first_frames / frames;
}

/* `checksum` starts empty, and holds what every pass must then match. */
static bool time_side(ht_pairing *pairing, size_t which, ht_str96 *checksum, double *ns,
                      ht_error *error) {
    const ht_side *side = &pairing->sides[which];
    json_t *pass = side->command.count ? pass_elsewhere(&side->command, error)
                                       : ht_pass_alone(side->runner, side->backend, error);
    if (!pass) {
        return false;
    }
    const ht_str96 own = ht_str96_format("%s", ht_json_text(pass, "checksum"));
    *ns = ht_json_number(json_object_get(pass, "metrics"), pairing->metric) *
          scale_to_first_pass(pairing, side, &pairing->first_frames);
    pairing->has_other_methods |= !has_our_methods(pass);
    json_decref(pass);
    *checksum = *checksum->text ? *checksum : own;
    if (!ht_text_equal(own.text, checksum->text)) {
        return HT_FAIL(error, "not comparable: the two did different work (checksums %s and %s)",
                       checksum->text, own.text);
    }
    return *ns > 0 || HT_FAIL(error, "this scenario spends no time in %s", pairing->metric);
}

static bool is_time_to_look(const ht_pairing *pairing, size_t count) {
    return count == pairing->most_pairs ||
           (count >= pairing->least_pairs && count % HT_PAIRS_PER_LOOK == 0);
}

bool ht_pairing_run(ht_pairing *pairing, ht_progress *progress, ht_error *error) {
    double *times[2] = {ht_allocate(pairing->most_pairs, sizeof(double)),
                        ht_allocate(pairing->most_pairs, sizeof(double))};
    ht_random random = ht_random_for(ht_now_ns(), (uint64_t)getpid(), 0);
    ht_str96 checksum = {""};
    bool is_going = true;
    size_t count = 0;
    pairing->verdict = HT_INCONCLUSIVE;
    while (pairing->verdict == HT_INCONCLUSIVE && count < pairing->most_pairs) {
        const size_t first = ht_random_below(&random, 2);
        if (count % HT_PAIRS_PER_LOOK == 0) {
            ht_progress_stage(progress, "pair %zu of at most %zu", count + 1, pairing->most_pairs);
        }
        is_going = time_side(pairing, first, &checksum, &times[first][count], error) &&
                   time_side(pairing, 1 - first, &checksum, &times[1 - first][count], error);
        if (!is_going) {
            break;
        }
        ht_progress_step(progress, 1);
        if (is_time_to_look(pairing, ++count)) {
            pairing->ratio = ht_paired_ratio(times[1], times[0], count, HT_AB_CONFIDENCE);
            pairing->verdict = ht_ab_decide(pairing->ratio, pairing->effect);
        }
    }
    pairing->pair_count = count;
    if (!is_going && count) {
        pairing->ratio = ht_paired_ratio(times[1], times[0], count, HT_AB_CONFIDENCE);
    }
    for (size_t which = 0; which < 2; which++) {
        pairing->median_ns[which] = count ? ht_median(times[which], count) : NAN;
        ht_work_seen_add(&pairing->work, &pairing->sides[which].runner->program.work);
        free(times[which]);
    }
    return is_going;
}
