#include "harness/measure/case_times.h"

#include "allocators/internal/sizes.h"
#include "harness/measure/executors/samples.h"
#include "harness/measure/judged_times.h"
#include "harness/measure/rounds.h"
#include "harness/profile/growth_facts.h"

#include <math.h>
#include <stdlib.h>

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

bool ht_sum_up_case(const ht_round_group *group, const ht_group_case *measured, ht_error *error) {
    const ht_run *run = group->run;
    const size_t warmup = measured->runner->planned->scenario->warmup;
    json_t *entry = measured->entry;
    json_t *passes = ht_json_array_at(entry, "passes");
    if (!ht_entry_is_ok(entry)) {
        json_array_clear(passes);
    }
    ht_series *all = NULL;
    size_t count = 0;
    ht_series own = {0};
    bool is_done = ht_read_passes(group, measured, &all, &count, error) &&
                   ht_entry_read_series(run, entry, &own, error);
    const size_t summed = ht_min(count, ht_count_shared_rounds(group->entries));
    if (is_done) {
        ht_series_add_times(&own, all, ht_runner_times_ticks(measured->runner) ? summed : 0);
        json_object_set_new(entry, "metrics", ht_metrics_of_case(&own, warmup));
        ht_take_medians(entry, passes, summed);
        if (summed < count) {
            ht_json_set_number(entry, "summed_passes", (double)summed);
        }
        add_worst_tick(entry, all, &own, warmup);
        ht_take_medians(entry, json_object_get(entry, "memory_passes"), HT_MOST_MEMORY_PASSES);
        ht_json_set_number(json_object_get(entry, "metrics"), "instructions",
                           ht_json_number(entry, "instructions"));
        json_object_del(entry, "instructions");
        for (size_t index = 0; index < group->scenario_count; index++) {
            if (&group->scenarios[index].runner == measured->runner) {
                ht_settle_growth(group->scenarios[index].entry, entry, &own, warmup);
            }
        }
        ht_json_set_number(entry, "pass_ns", median_pass_ns(passes));
        is_done = count == 0 || ht_entry_write_series(run, entry, &own, error);
    }
    ht_series_free(&own);
    ht_free_passes(all, count);
    return is_done;
}
