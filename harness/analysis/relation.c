#include "harness/analysis/relation.h"

#include "base/memory.h"
#include "harness/analysis/case_spread.h"

#include <math.h>
#include <stdlib.h>

/* How far a size is taken to stray, where it can vary and was read only once. */
#define ONE_SAMPLE_SPREAD 0.05

const ht_criterion_info ht_criteria[] = {
    [HT_BY_TIME] = {"total_ns", 0.05, 0, true, false},
    [HT_BY_PEAK_RSS] = {"peak_rss_bytes", 0.03, 16384, false, false},
    [HT_BY_MEAN_RSS] = {"mean_rss_bytes", 0.10, 65536, false, false},
    [HT_BY_P99] = {"tick_p99_ns", 0.25, 10000, true, true},
    [HT_BY_WORST_TICK] = {HT_WORST_TICK, 0.25, 10000, true, true},
    [HT_BY_ALLOCATOR_TIME] = {"alloc_ns", 0.05, 0, true, false},
};

double ht_criterion_value(const ht_scenario_run *scenario, const ht_case *measured,
                          ht_criterion criterion) {
    const ht_criterion_info *info = &ht_criteria[criterion];
    return measured->is_ok && (!info->needs_frames || ht_has_frames(scenario))
               ? ht_case_metric(measured, info->metric)
               : NAN;
}

size_t ht_next_look(size_t rounds) {
    size_t look = HT_LEAST_PASSES;
    while (look <= rounds) {
        look += look / 3;
    }
    return look;
}

/* The chance of error is split evenly among the pairs. The nth look spends 1 / (n (n + 1)) of it,
 * and those shares add up to 1 however many looks there are. */
static double confidence_at(const ht_scenario_run *scenario, size_t rounds) {
    const double cases = (double)scenario->case_count;
    double risk = (1 - HT_CONFIDENCE) / fmax(cases * (cases - 1) / 2, 1);
    if (json_object_get(scenario->json, "extra_time_ns")) {
        double looks = 1;
        for (size_t look = ht_next_look(0); look < rounds; look = ht_next_look(look)) {
            looks++;
        }
        risk /= looks * (looks + 1);
    }
    return 1 - risk;
}

static ht_interval time_ratio(const ht_scenario_run *scenario, const ht_case *top,
                              const ht_case *bottom, const char *metric) {
    double *logs = ht_allocate(top->pass_count, sizeof *logs);
    size_t count = 0;
    for (size_t pass = 0; pass < top->pass_count && pass < bottom->pass_count; pass++) {
        logs[count] =
            log(ht_case_pass_metric(top, pass, metric) / ht_case_pass_metric(bottom, pass, metric));
        count += isfinite(logs[count]) != 0;
    }
    const ht_interval found = ht_trimmed_mean(logs, count, confidence_at(scenario, count));
    free(logs);
    return count < HT_LEAST_PASSES
               ? (ht_interval){exp(found.value), NAN, NAN}
               : (ht_interval){exp(found.value), exp(found.low), exp(found.high)};
}

/* At least one byte, so that a backend that never grew has a ratio. */
static ht_interval size_range(const ht_case *measured, const char *metric) {
    const double spread =
        measured->is_exact || measured->memory_pass_count > 1 ? 0 : ONE_SAMPLE_SPREAD;
    const ht_interval range = ht_case_range(measured, metric);
    return (ht_interval){fmax(range.value, 1), fmax(range.low * (1 - spread), 1),
                         fmax(range.high * (1 + spread), 1)};
}

static ht_interval size_ratio(const ht_case *top, const ht_case *bottom, const char *metric) {
    const ht_interval tops = size_range(top, metric);
    const ht_interval bottoms = size_range(bottom, metric);
    return (ht_interval){tops.value / bottoms.value, tops.low / bottoms.high,
                         tops.high / bottoms.low};
}

static ht_standing standing_of(ht_interval ratio, double margin) {
    if (ratio.value > 1 + margin && ratio.low > 1 + margin / 2) {
        return HT_WORSE;
    }
    if (1 / ratio.value > 1 + margin && 1 / ratio.high > 1 + margin / 2) {
        return HT_BETTER;
    }
    return ratio.high <= 1 + margin && 1 / ratio.low <= 1 + margin ? HT_LEVEL : HT_UNDECIDED;
}

ht_relation ht_relate(const ht_scenario_run *scenario, const ht_case *measured, const ht_case *base,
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
    const ht_interval ratio = info->is_time ? time_ratio(scenario, measured, base, info->metric)
                                            : size_ratio(measured, base, info->metric);
    return (ht_relation){standing_of(ratio, margin), ratio, margin};
}
