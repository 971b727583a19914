#include "harness/judge/budget.h"

#include "harness/judge/reduce.h"

#include <math.h>

/* How many ticks may lie above a quantile's limit before the quantile does. */
static double ticks_allowed_above(ht_reduction reduction, double count) {
    const double share = reduction == HT_P50 ? 0.5 : reduction == HT_P99 ? 0.99 : 1;
    return count - ceil(share * count - 1e-9);
}

size_t ht_breaking_tick(const ht_metric *metric, const ht_series *series, size_t warmup,
                        double limit) {
    const ht_reduction reduction = metric->reduction;
    const bool is_total = reduction == HT_TOTAL || reduction == HT_ALLOCATOR_TOTAL;
    const bool can_recover = reduction == HT_FINAL || reduction == HT_MEAN;
    const size_t first = ht_metric_first_tick(metric, warmup);
    const double allowed = ticks_allowed_above(reduction, (double)series->length - (double)first);
    size_t above_since = SIZE_MAX;
    double above_count = 0;
    double total = 0;
    double value = 0;
    for (size_t tick = first; tick < series->length; tick++) {
        const double known = ht_metric_at(metric, series, tick);
        value = !isnan(known) ? known : is_total ? 0 : value;
        total += value;
        above_count += value > limit;
        if (!can_recover && (is_total ? total > limit : above_count > allowed)) {
            return tick;
        }
        const double so_far = reduction == HT_MEAN ? total / (double)(tick - first + 1) : value;
        above_since = so_far <= limit ? SIZE_MAX : above_since < tick ? above_since : tick;
    }
    return can_recover && above_since != SIZE_MAX ? above_since
                                                  : series->length - (series->length > 0);
}

/* The series of medians hides spikes that move from pass to pass, so a time is followed through the
 * mildest raw pass that breaks the limit. */
static bool read_witness(const ht_run *run, const ht_case *measured, const ht_metric *metric,
                         double limit, ht_series *series, ht_error *error) {
    size_t witness = SIZE_MAX;
    double mildest = INFINITY;
    for (size_t pass = 0; metric->kind == HT_OF_TIME && pass < measured->pass_count; pass++) {
        const double value = ht_case_pass_metric(measured, pass, metric->name);
        if (value > limit && value < mildest) {
            witness = pass;
            mildest = value;
        }
    }
    return witness == SIZE_MAX ? ht_case_read_series(run, measured, series, error)
                               : ht_case_read_pass(run, measured, witness, series, error);
}

bool ht_judge_budget(const ht_run *run, const ht_scenario_run *scenario, const ht_case *measured,
                     ht_budget_verdict *verdict, ht_error *error) {
    const json_t *budget = json_object_get(scenario->json, "budget");
    *verdict = (ht_budget_verdict){.fit = HT_NO_BUDGET};
    if (json_object_size(budget) == 0) {
        return true;
    }
    verdict->fit = measured->is_ok ? HT_FITS : HT_BREAKS;
    verdict->tick = measured->is_ok ? SIZE_MAX : measured->tick;
    for (const ht_metric *metric = ht_metrics; metric->name; metric++) {
        const double limit = ht_json_number(budget, metric->name);
        const double value = ht_case_metric(measured, metric->name);
        ht_series series;
        if (!isnan(limit) && isnan(value) && verdict->fit == HT_FITS) {
            *verdict = (ht_budget_verdict){HT_CANNOT_SAY, metric, limit, value, SIZE_MAX, 0};
        }
        if (!(value > limit)) {
            continue;
        }
        if (!read_witness(run, measured, metric, limit, &series, error)) {
            return false;
        }
        const size_t tick = ht_breaking_tick(metric, &series, scenario->warmup, limit);
        ht_series_free(&series);
        verdict->broken_count++;
        if (tick < verdict->tick) {
            *verdict =
                (ht_budget_verdict){HT_BREAKS, metric, limit, value, tick, verdict->broken_count};
        }
    }
    return true;
}

void ht_note_budget_verdict(const ht_case *measured, const ht_budget_verdict *verdict,
                            ht_texts *notes) {
    const ht_metric *metric = verdict->metric;
    if (verdict->fit == HT_CANNOT_SAY) {
        ht_texts_add(notes, "%s cannot be held to the budget: its %s is unknown.", measured->label,
                     metric->name);
    } else if (verdict->fit == HT_BREAKS && metric) {
        const ht_short more = ht_short_format(", and %zu more", verdict->broken_count - 1);
        ht_texts_add(notes, "%s breaks the budget at tick %zu: %s is %s, over %s%s.",
                     measured->label, verdict->tick, metric->name,
                     ht_metric_show(metric, verdict->value).text,
                     ht_metric_show(metric, verdict->limit).text,
                     verdict->broken_count > 1 ? more.text : "");
    }
}
