#include "harness/report/tables/breaches.h"

#include "base/quantity.h"
#include "harness/judge/budget.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const ht_case *measured;
    const ht_metric *metric;
    double times_over;
} offence;

static int compare_offences(const void *left_offence, const void *right_offence) {
    const offence *left = left_offence;
    const offence *right = right_offence;
    return 4 * HT_ORDER(right->times_over, left->times_over) +
           2 * HT_ORDER(left->measured, right->measured) + HT_ORDER(left->metric, right->metric);
}

static void add_tick(ht_text_table *table, size_t tick) {
    ht_text_table_add(table, tick == SIZE_MAX ? "-" : "%zu", tick);
}

static void add_row(ht_text_table *table, const ht_scenario *scenario, const offence *found,
                    ht_broken_limit breach) {
    const ht_metric *metric = found->metric;
    const double limit = ht_limit_of(scenario, metric);
    ht_text_table_add_pair(table, found->measured->label, metric->words);
    ht_text_table_add_pair(table, ht_metric_show(metric, limit).text,
                           ht_metric_show(metric, breach.value).text);
    ht_text_table_add(table, "%s%s", ht_metric_show(metric, breach.value - limit).text,
                      limit > 0 ? ht_str96_format(" (%.0f%%)", 100 * (found->times_over - 1)).text
                                : "");
    add_tick(table, breach.first_tick);
    ht_text_table_add(table, "%s",
                      isnan(breach.first_value) ? "-"
                                                : ht_metric_show(metric, breach.first_value).text);
    add_tick(table, breach.worst_tick);
}

bool ht_breaches_table(ht_text_table *table, const ht_run *run, const ht_scenario *scenario,
                       ht_error *error) {
    offence *offences = ht_allocate(scenario->case_count * HT_METRIC_COUNT, sizeof *offences);
    size_t count = 0;
    *table = ht_text_table_make(
        "llrrrrrr", "who|figure|limit|reaches|over by|first at tick|value then|worst at tick");
    for (const ht_case *measured = scenario->cases;
         measured < scenario->cases + scenario->case_count; measured++) {
        for (const ht_metric *metric = ht_metrics; metric->name; metric++) {
            const double times_over = ht_times_over(scenario, measured, metric);
            if (times_over > 0) {
                offences[count++] = (offence){measured, metric, times_over};
            }
        }
    }
    qsort(offences, count, sizeof *offences, compare_offences);
    bool is_read = true;
    for (const offence *found = offences; is_read && found < offences + count; found++) {
        ht_broken_limit breach;
        is_read = ht_find_breach(run, scenario, found->measured, found->metric, &breach, error);
        add_row(table, scenario, found, breach);
    }
    free(offences);
    return is_read;
}
