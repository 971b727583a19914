#include "harness/measure/case_times.h"

#include "allocators/internal/sizes.h"
#include "harness/measure/executors/samples.h"
#include "harness/measure/judged_times.h"
#include "harness/measure/rounds.h"
#include "harness/run/store/fields.h"
#include "harness/run/store/folder.h"

#include <math.h>
#include <stdlib.h>

static double median_pass_ns(const ht_case *entry) {
    double *values = ht_allocate(entry->pass_count, sizeof *values);
    for (size_t pass = 0; pass < entry->pass_count; pass++) {
        values[pass] = entry->passes[pass].pass_ns;
    }
    const double median = round(ht_median(values, entry->pass_count));
    free(values);
    return median;
}

/* A stall of the machine hits another tick in each pass, so the series of medians is free of it.
 * The case's figure is that series' own, so that tables and charts agree. */
static void add_worst_tick(ht_case *entry, const ht_series *raw, const ht_series *medians,
                           size_t warmup) {
    size_t worst = SIZE_MAX;
    double worst_ns = -1;
    for (size_t tick = warmup + 1; tick < medians->length; tick++) {
        if (ht_series_at(medians, HT_TICK_NS, tick) > worst_ns) {
            worst = tick;
            worst_ns = ht_series_at(medians, HT_TICK_NS, tick);
        }
    }
    for (size_t pass = 0; worst != SIZE_MAX && pass < entry->pass_count; pass++) {
        entry->passes[pass].metrics.worst_repeating_tick_ns =
            ht_series_at(&raw[pass], HT_TICK_NS, worst);
        entry->metrics.worst_repeating_tick_ns = worst_ns;
    }
}

/* A case takes the growth that was found in the scenario's sites, if they were searched. Otherwise
 * the scenario learns where that of the case's own series is undecided. */
static void settle_growth(ht_scenario *scenario, ht_case *entry, const ht_series *series) {
    const double rate = scenario->growth.bytes_per_tick;
    const bool is_in_doubt = !isnan(scenario->undecided_growth.bytes_per_tick);
    if (!isnan(rate)) {
        entry->metrics.growth_bytes_per_tick = rate == 0 && is_in_doubt ? NAN : rate;
        return;
    }
    const ht_growth growth = ht_growth_in(series, scenario->warmup);
    if (growth.trend == HT_TREND_UNDECIDED && !is_in_doubt) {
        ht_set_growth(&scenario->undecided_growth, growth, NULL);
    }
}

bool ht_sum_up_case(const ht_round_group *group, const ht_group_case *measured, ht_error *error) {
    const size_t warmup = measured->scenario->warmup;
    ht_case *entry = measured->entry;
    if (!entry->is_ok) {
        ht_case_drop_passes(entry);
    }
    ht_scenario together = ht_group_view(group);
    const size_t summed = ht_min(entry->pass_count, ht_count_summed_rounds(&together));
    ht_scenario_view_free(&together);
    ht_series *all = NULL;
    size_t count = 0;
    ht_series own = {0};
    bool is_done = ht_read_passes(group, measured, &all, &count, error) &&
                   ht_case_read_series(group->run, entry, &own, error);
    if (is_done) {
        const double instructions = entry->metrics.instructions;
        ht_series_add_times(&own, all, measured->runner->traits.times_ticks ? summed : 0);
        entry->metrics = ht_metrics_of(&own, warmup, HT_UNTIMED_KINDS);
        entry->metrics.instructions = instructions;
        ht_take_median_times(entry, summed);
        ht_take_median_sizes(entry);
        add_worst_tick(entry, all, &own, warmup);
        if (entry->is_ok) {
            settle_growth(measured->scenario, entry, &own);
        }
        entry->pass_ns = median_pass_ns(entry);
        is_done = count == 0 || ht_run_write_series(group->run, entry->series, &own, error);
    }
    ht_series_free(&own);
    ht_free_passes(all, count);
    return is_done;
}
