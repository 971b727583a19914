#include "harness/report/tables/decision_tables.h"

#include "base/quantity.h"
#include "harness/judge/worst_frame.h"
#include "harness/report/tables/summary.h"

#include <math.h>

/* The label of the scenario's mark at this tick, or "". */
static const char *event_at(const ht_scenario *scenario, size_t tick) {
    for (size_t index = 0; index < scenario->mark_count; index++) {
        if (scenario->marks[index].tick == tick) {
            return scenario->marks[index].label;
        }
    }
    return "";
}

static void add_worst_frame(ht_decision_tables *tables, const ht_scenario *scenario,
                            const ht_case *measured, const ht_worst_frame *worst) {
    if (!worst->tick) {
        ht_text_table_add_pair(&tables->deciding, "-", "-");
        ht_text_table_add_pair(&tables->further, "-", "-");
        return;
    }
    const char *event = event_at(scenario, worst->tick);
    const double judged_ns = ht_criterion_value(scenario, measured, HT_BY_WORST_TICK);
    ht_text_table_add(&tables->deciding, "%s",
                      ht_show_ns(isnan(judged_ns) ? worst->tick_ns : judged_ns).text);
    if (measured->worst_frame_moves) {
        ht_text_table_add(&tables->deciding, "varies");
        ht_text_table_add_pair(&tables->further, "a stall", "at another tick in each pass");
        return;
    }
    ht_text_table_add(&tables->deciding, "%zu", worst->tick);
    ht_text_table_add(&tables->further, "%s%s%s%s", worst->phase ? worst->phase : "unknown",
                      *event ? " (" : "", event, *event ? ")" : "");
    if (measured->summed_count == 1) {
        ht_text_table_add(&tables->further, "unknown: one pass");
    } else if (worst->repeat_count == measured->summed_count) {
        ht_text_table_add(&tables->further, "in every pass");
    } else {
        ht_text_table_add(&tables->further, "in %zu of %zu passes", worst->repeat_count,
                          measured->summed_count);
    }
}

static bool add_rows(ht_decision_tables *tables, const ht_run *run, const ht_scenario *scenario,
                     const ht_case *measured, const ht_case *base, ht_error *error) {
    ht_worst_frame worst;
    if (!ht_find_worst_frame(run, scenario, measured, &worst, error)) {
        return false;
    }
    ht_text_table_add(&tables->deciding, "%s", measured->label);
    ht_add_time_ratio(&tables->deciding, scenario, measured, base);
    ht_add_criterion(&tables->deciding, scenario, measured, HT_BY_TIME);
    ht_add_metric(&tables->deciding, measured, HT_METRIC(peak_rss_bytes));
    ht_add_metric(&tables->deciding, measured, HT_METRIC(mean_rss_bytes));
    ht_text_table_add(&tables->further, "%s", measured->label);
    if (!ht_traits_of(scenario).sees_objects) {
        ht_add_metric(&tables->further, measured, HT_METRIC(cpu_ns));
    } else {
        ht_add_criterion(&tables->further, scenario, measured, HT_BY_ALLOCATOR_TIME);
    }
    ht_add_metric(&tables->further, measured, HT_METRIC(final_rss_bytes));
    ht_add_metric(&tables->further, measured, HT_METRIC(mean_fragmentation));
    if (scenario->has_frames) {
        ht_add_criterion(&tables->deciding, scenario, measured, HT_BY_MEDIAN_TICK);
        ht_add_criterion(&tables->deciding, scenario, measured, HT_BY_P99);
        add_worst_frame(tables, scenario, measured, &worst);
    }
    return true;
}

bool ht_decision_tables_make(ht_decision_tables *tables, const ht_run *run,
                             const ht_scenario *scenario, const ht_texts *drawn, ht_error *error) {
    const ht_case *base = ht_best_case(scenario, HT_BY_TIME);
    const bool has_frames = scenario->has_frames;
    tables->deciding = ht_text_table_make(has_frames ? "lllrrrrrrr" : "lllrrr", "backend");
    ht_text_table_add(&tables->deciding, "time%s%s", base ? " / " : "", base ? base->label : "");
    ht_texts_split(&tables->deciding.cells, "verdict on time|all ticks|peak RSS|mean RSS", '|');
    tables->further = ht_text_table_make(has_frames ? "lrrrll" : "lrrr", "backend");
    ht_text_table_add(&tables->further,
                      ht_traits_of(scenario).sees_objects ? "allocator time" : "CPU time");
    ht_text_table_add_pair(&tables->further, "final RSS", "fragmentation");
    if (has_frames) {
        ht_texts_split(&tables->deciding.cells, "median tick|p99 tick|worst frame|at tick", '|');
        ht_text_table_add_pair(&tables->further, "worst frame's cause", "worst frame is slow");
    }
    bool is_read = true;
    for (size_t index = 0; is_read && index < drawn->count; index++) {
        const ht_case *measured = ht_case_labelled(scenario, drawn->items[index]);
        is_read = !measured || add_rows(tables, run, scenario, measured, base, error);
    }
    for (size_t index = 0; is_read && index < scenario->case_count; index++) {
        const ht_case *measured = &scenario->cases[index];
        is_read = ht_texts_contain(drawn, measured->label) ||
                  add_rows(tables, run, scenario, measured, base, error);
    }
    return is_read;
}
