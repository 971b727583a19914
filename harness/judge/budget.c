#include "harness/judge/budget.h"

#include "harness/run/case_spread.h"
#include "harness/run/reduce.h"
#include "harness/run/store/folder.h"

#include <math.h>
#include <stdlib.h>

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
    if (reduction == HT_GROWTH) {
        const size_t tick = ht_growth_in(series, warmup).first_tick;
        return tick ? tick : first;
    }
    const double allowed = ticks_allowed_above(reduction, (double)series->length - (double)first);
    size_t above_since = SIZE_MAX;
    double above_count = 0;
    double total = 0;
    double value = 0;
    for (size_t tick = first; tick < series->length; tick++) {
        const double known = ht_metric_at(metric, series, tick);
        value = !isnan(known) ? known : is_total || ht_is_of_play(metric) ? 0 : value;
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
static bool read_breaking_series(const ht_run *run, const ht_case *measured,
                                 const ht_metric *metric, double limit, ht_series *series,
                                 ht_error *error) {
    size_t mildest_pass = SIZE_MAX;
    double mildest = INFINITY;
    for (size_t pass = 0; metric->kind == HT_OF_TIME && pass < measured->summed_count; pass++) {
        const double value = measured->passes[pass].metrics.at[metric->place];
        if (value > limit && value < mildest) {
            mildest_pass = pass;
            mildest = value;
        }
    }
    return mildest_pass == SIZE_MAX ? ht_case_read_series(run, measured, series, error)
                                    : ht_case_read_pass(run, measured, mildest_pass, series, error);
}

static double held_value(const ht_case *measured, const ht_metric *metric) {
    return ht_case_range(measured, metric).high;
}

/* A rise that may yet stop fits if it would do so even without stopping. */
bool ht_is_limit_unchecked(const ht_scenario *scenario, const ht_case *measured,
                           const ht_metric *metric) {
    const double limit = ht_limit_of(scenario, metric);
    const double value = held_value(measured, metric);
    const double rise = scenario->undecided_growth.bytes_per_tick;
    if (isnan(limit) || value > limit) {
        return false;
    }
    return metric->reduction == HT_GROWTH && rise > 0 ? fmax(value, 0) + rise > limit
                                                      : isnan(value);
}

ht_fit ht_budget_fit(const ht_scenario *scenario, const ht_case *measured) {
    if (!ht_has_budget(scenario)) {
        return HT_NO_BUDGET;
    }
    ht_fit fit = !measured->is_ok              ? HT_BREAKS
                 : scenario->lacks_allocations ? HT_CANNOT_SAY
                                               : HT_FITS;
    for (const ht_metric *metric = ht_metrics; metric->name && fit != HT_BREAKS; metric++) {
        fit = held_value(measured, metric) > ht_limit_of(scenario, metric) ? HT_BREAKS
              : ht_is_limit_unchecked(scenario, measured, metric)          ? HT_CANNOT_SAY
                                                                           : fit;
    }
    return fit;
}

double ht_times_over(const ht_scenario *scenario, const ht_case *measured,
                     const ht_metric *metric) {
    const double limit = ht_limit_of(scenario, metric);
    const double value = held_value(measured, metric);
    return value > limit ? value / limit : 0;
}

bool ht_find_breach(const ht_run *run, const ht_scenario *scenario, const ht_case *measured,
                    const ht_metric *metric, ht_broken_limit *breach, ht_error *error) {
    const double limit = ht_limit_of(scenario, metric);
    ht_series series;
    *breach = (ht_broken_limit){held_value(measured, metric), SIZE_MAX, NAN, SIZE_MAX};
    /* The series is that of the median memory pass, so it shows only what the median broke. */
    if (!(ht_case_metric(measured, metric) > limit)) {
        return true;
    }
    if (!read_breaking_series(run, measured, metric, limit, &series, error)) {
        return false;
    }
    const size_t growth_tick = scenario->growth.first_tick;
    breach->first_tick =
        metric->reduction == HT_GROWTH && growth_tick && growth_tick < series.length
            ? growth_tick
            : ht_breaking_tick(metric, &series, scenario->warmup, limit);
    if (metric->reduction == HT_PEAK && ht_metric_at(metric, &series, breach->first_tick) > limit) {
        double most = breach->first_value = ht_metric_at(metric, &series, breach->first_tick);
        breach->worst_tick = breach->first_tick;
        for (size_t tick = breach->first_tick; tick < series.length; tick++) {
            const double value = ht_metric_at(metric, &series, tick);
            breach->worst_tick = value > most ? tick : breach->worst_tick;
            most = fmax(most, value);
        }
    }
    ht_series_free(&series);
    return true;
}

bool ht_judge_budget(const ht_run *run, const ht_scenario *scenario, const ht_case *measured,
                     ht_budget_verdict *verdict, ht_error *error) {
    *verdict = (ht_budget_verdict){
        ht_budget_fit(scenario, measured), &scenario->budget, NULL, SIZE_MAX, NAN, {""}};
    for (const ht_metric *metric = ht_metrics; metric->name; metric++) {
        ht_broken_limit breach;
        if (!ht_find_breach(run, scenario, measured, metric, &breach, error)) {
            return false;
        }
        if (breach.first_tick < verdict->tick) {
            verdict->tick = breach.first_tick;
            verdict->metric = metric;
            verdict->value = breach.worst_tick == breach.first_tick ? NAN : breach.first_value;
        }
    }
    return true;
}

void ht_note_budget_verdict(const ht_case *measured, const ht_budget_verdict *verdict,
                            ht_texts *notes) {
    char broken[4096] = "";
    for (const ht_metric *metric = ht_metrics; metric->name; metric++) {
        const double limit = verdict->limits->at[metric->place];
        const double value = held_value(measured, metric);
        if (value > limit) {
            ht_text_append(broken, sizeof broken, "%s%s is %s%s, over %s", *broken ? "; " : "",
                           metric->name, ht_metric_show(metric, value).text,
                           value > ht_case_metric(measured, metric) ? " at worst" : "",
                           ht_metric_show(metric, limit).text);
        }
        if (value > limit && metric == verdict->metric && !isnan(verdict->value)) {
            ht_text_append(broken, sizeof broken, " (it is %s at that tick, and peaks later)",
                           ht_metric_show(metric, verdict->value).text);
        }
    }
    if (*broken && verdict->tick == SIZE_MAX) {
        ht_texts_add(notes, "%s breaks the budget in some passes: %s.", measured->label, broken);
    } else if (*broken) {
        ht_texts_add(notes, "%s breaks the budget at tick %zu%s%s: %s.", measured->label,
                     verdict->tick, *verdict->site.text ? ", chiefly in " : "", verdict->site.text,
                     broken);
    }
}

void ht_note_frames_left_out(const ht_scenario *scenario, ht_texts *notes) {
    const size_t last = scenario->last_timed_tick;
    bool limits_frames = false;
    for (const ht_metric *metric = ht_metrics; metric->name; metric++) {
        limits_frames |= !isnan(ht_limit_of(scenario, metric)) && ht_metric_first_tick(metric, 0);
    }
    if (limits_frames && scenario->has_frames) {
        ht_texts_add(
            notes, "Limits on frames leave out start-up%s%s.",
            scenario->warmup ? ht_str96_format(", and frames 1 to %zu", scenario->warmup).text : "",
            last && (!scenario->shutdown_tick || last + 1 < scenario->shutdown_tick)
                ? ht_str96_format(", and those after %zu", last).text
                : "");
    }
}
