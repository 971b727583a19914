#include "harness/judge/relation.h"

#include "allocators/internal/sizes.h"
#include "harness/run/case_spread.h"

#include <math.h>

/* How far a size is taken to stray, where it can vary and was read only once. */
#define ONE_SAMPLE_SPREAD 0.05

const ht_criterion_info ht_criteria[] = {
    [HT_BY_TIME] = {HT_METRIC(total_ns), 0.05, 0, true, false},
    [HT_BY_PEAK_RSS] = {HT_METRIC(peak_rss_bytes), 0.03, 16384, false, false},
    [HT_BY_MEAN_RSS] = {HT_METRIC(mean_rss_bytes), 0.10, 65536, false, false},
    [HT_BY_P99] = {HT_METRIC(tick_p99_ns), 0.25, 10000, true, true},
    [HT_BY_WORST_TICK] = {&ht_worst_tick, 0.25, 10000, true, true},
    [HT_BY_ALLOCATOR_TIME] = {HT_METRIC(alloc_ns), 0.05, 0, true, false},
    [HT_BY_MEDIAN_TICK] = {HT_METRIC(tick_p50_ns), 0.05, 0, true, false},
};

_Static_assert((int)HT_CRITERION_COUNT <= (int)HT_MOST_FITS, "each criterion has a fit");

static const ht_round_fit *fit_of(const ht_scenario *scenario, ht_criterion criterion) {
    ht_round_fit *fit = &scenario->fits[criterion];
    if (fit->ns) {
        return fit;
    }
    size_t round_count = 0;
    for (size_t index = 0; index < scenario->case_count; index++) {
        round_count = ht_max(round_count, scenario->cases[index].pass_count);
    }
    ht_round_times times = ht_round_times_make(scenario->case_count, round_count);
    for (size_t index = 0; index < scenario->case_count; index++) {
        const ht_case *measured = &scenario->cases[index];
        for (size_t pass = 0; measured->is_ok && pass < measured->pass_count; pass++) {
            ht_times_of(&times, index)[pass] =
                ht_judged_time(&measured->passes[pass], ht_criteria[criterion].metric);
        }
    }
    *fit = ht_fit_rounds(&times, HT_CONFIDENCE);
    ht_round_times_free(&times);
    return fit;
}

double ht_criterion_value(const ht_scenario *scenario, const ht_case *measured,
                          ht_criterion criterion) {
    const ht_criterion_info *info = &ht_criteria[criterion];
    if (!measured->is_ok || (info->needs_frames && !scenario->has_frames)) {
        return NAN;
    }
    const double fitted_ns =
        info->is_time ? fit_of(scenario, criterion)->ns[measured - scenario->cases] : NAN;
    return isnan(fitted_ns) ? ht_case_metric(measured, info->metric) : fitted_ns;
}

bool ht_is_ranked(const ht_scenario *scenario, const ht_case *measured) {
    return measured->pass_count >= ht_least_rounds(scenario->case_count);
}

bool ht_was_crowded(const ht_scenario *scenario) {
    const ht_round_fit *fit = fit_of(scenario, HT_BY_TIME);
    size_t ranked_count = 0;
    for (size_t index = 0; index < fit->subject_count; index++) {
        ranked_count += ht_has_enough_passes(fit, index);
    }
    return ranked_count > 1 && fit->crowded_share > 0.5;
}

const ht_case *ht_best_case(const ht_scenario *scenario, ht_criterion criterion) {
    const ht_case *best = NULL;
    double least = INFINITY;
    for (size_t index = 0; index < scenario->case_count; index++) {
        const double value = ht_criterion_value(scenario, &scenario->cases[index], criterion);
        best = value < least ? &scenario->cases[index] : best;
        least = fmin(least, value);
    }
    return best;
}

/* At least one byte, so that a backend that never grew has a ratio. */
static ht_interval size_range(const ht_case *measured, const ht_metric *metric) {
    const double spread =
        measured->is_exact || measured->memory_pass_count > 1 ? 0 : ONE_SAMPLE_SPREAD;
    const ht_interval range = ht_case_range(measured, metric);
    return (ht_interval){fmax(range.value, 1), fmax(range.low * (1 - spread), 1),
                         fmax(range.high * (1 + spread), 1)};
}

static ht_interval size_ratio(const ht_case *top, const ht_case *bottom, const ht_metric *metric) {
    const ht_interval tops = size_range(top, metric);
    const ht_interval bottoms = size_range(bottom, metric);
    return (ht_interval){tops.value / bottoms.value, tops.low / bottoms.high,
                         tops.high / bottoms.low};
}

ht_relation ht_relate(const ht_scenario *scenario, const ht_case *measured, const ht_case *base,
                      ht_criterion criterion) {
    const ht_criterion_info *info = &ht_criteria[criterion];
    const double own = ht_criterion_value(scenario, measured, criterion);
    const double other = ht_criterion_value(scenario, base, criterion);
    if (isnan(own) || isnan(other)) {
        return (ht_relation){HT_UNDECIDED, {NAN, NAN, NAN}, info->margin};
    }
    const double margin = fmax(info->margin, info->least_margin / fmax(fmin(own, other), 1));
    if (measured == base) {
        return (ht_relation){HT_LEVEL, {1, 1, 1}, margin};
    }
    const ht_interval ratio = info->is_time ? ht_fitted_ratio(fit_of(scenario, criterion),
                                                              (size_t)(measured - scenario->cases),
                                                              (size_t)(base - scenario->cases))
                                            : size_ratio(measured, base, info->metric);
    return (ht_relation){ht_standing_of(ratio, margin), ratio, margin};
}
