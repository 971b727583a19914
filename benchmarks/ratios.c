/* Prints each tuning target beside what speed.sh has measured in the current folder. */
#include "base/formats/json.h"
#include "base/formats/text_table.h"
#include "benchmarks/paired.h"
#include "harness/judge/relation.h"
#include "harness/run/run.h"
#include "harness/run/store/run_json.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_VALUES = 64 };

static const char *const mallocs[] = {"malloc", "jemalloc", "mimalloc", "tcmalloc", NULL};
static const char *const glibc[] = {"malloc", NULL};
static const char *const peers[] = {"entt", "colony", NULL};
static ht_text_table table;
static ht_error error;

static void need(bool is_done) {
    if (!is_done) {
        fprintf(stderr, "%s\n", error.text);
        exit(3);
    }
}

static const ht_case *best_of(const ht_scenario *scenario, const char *const *labels,
                              const ht_metric *metric) {
    const ht_case *best = NULL;
    for (; *labels; labels++) {
        const ht_case *rival = ht_case_labelled(scenario, *labels);
        if (rival && (!best || ht_case_metric(rival, metric) < ht_case_metric(best, metric))) {
            best = rival;
        }
    }
    return best;
}

static void add_row(const char *scenario, ht_str96 measure, ht_interval ratio, double target) {
    ht_text_table_add(&table, "%s", scenario);
    ht_text_table_add(&table, "%s", measure.text);
    ht_text_table_add(&table, "%.3f", ratio.value);
    ht_text_table_add(&table, isnan(ratio.low) ? " " : "%.3f-%.3f", ratio.low, ratio.high);
    ht_text_table_add(&table, isnan(target) ? " " : "%.2f", target);
    ht_text_table_add(&table, "%s", isnan(target) ? " " : ratio.value <= target ? "met" : "MISSED");
}

/* Memory is measured once, so it has no interval. */
static void add_memory(const char *scenario, ht_str96 measure, double ratio, double target) {
    add_row(scenario, measure, (ht_interval){ratio, NAN, NAN}, target);
}

static void add_time(const ht_scenario *scenario, const ht_metric *metric, const char *label,
                     const char *const *rivals, double target) {
    const ht_case *rival = best_of(scenario, rivals, metric);
    if (!rival) {
        fprintf(stderr, "No %s to compare %s with; see docs/plugins.md.\n", rivals[0], label);
        return;
    }
    ht_criterion criterion = 0;
    while (ht_criteria[criterion].metric != metric) {
        criterion++;
    }
    add_row(scenario->name, ht_str96_format("%s, %s / %s", metric->name, label, rival->label),
            ht_relate(scenario, ht_case_labelled(scenario, label), rival, criterion).ratio, target);
}

/* The first design is the array. */
static void add_against_array(const char *name) {
    ht_run run = {0};
    need(ht_run_open(&run, ht_str96_format("%s-designs", name).text, &error));
    ht_scenario all = ht_designs_view(&run);
    for (const ht_case *design = all.cases + 1; design < all.cases + all.case_count; design++) {
        add_row(name, ht_str96_format("total_ns, %s / plain arrays without churn", design->label),
                ht_relate(&all, design, all.cases, HT_BY_TIME).ratio, NAN);
    }
    ht_scenario_view_free(&all);
}

static double rss_over_live(const ht_case *measured) {
    return measured->metrics.peak_rss_bytes / measured->metrics.peak_live_bytes;
}

static void add_rss(const ht_scenario *scenario, const char *label, double target) {
    add_memory(scenario->name, ht_str96_format("peak RSS / live bytes, %s", label),
               rss_over_live(ht_case_labelled(scenario, label)), target);
}

static void add_rss_against(const ht_scenario *scenario, const ht_metric *metric, const char *label,
                            const ht_case *rival, double target) {
    add_memory(scenario->name, ht_str96_format("%s, %s / %s", metric->name, label, rival->label),
               ht_case_metric(ht_case_labelled(scenario, label), metric) /
                   ht_case_metric(rival, metric),
               target);
}

static size_t visit_times(const json_t *document, const char *backend, double *ns) {
    size_t count = 0;
    size_t index = 0;
    const json_t *entry = NULL;
    json_array_foreach(json_object_get(document, "benchmarks"), index, entry) {
        if (count < MOST_VALUES && ht_text_equal(ht_json_text(entry, "run_type"), "iteration") &&
            ht_text_starts_with(ht_json_text(entry, "name"),
                                ht_str96_format("visit/%s/", backend).text)) {
            ns[count++] = ht_json_number(entry, "real_time");
        }
    }
    return count;
}

static void add_visit(const json_t *document, const char *backend) {
    double ns[2][MOST_VALUES] = {{0}};
    visit_times(document, backend, ns[0]);
    add_row("micro", ht_str96_format("visit, %s / a plain array", backend),
            paired_ratio(ns[0], ns[1], visit_times(document, "array", ns[1])), 1.1);
}

static void add_overhead(const json_t *document) {
    double shares[MOST_VALUES];
    size_t count = 0;
    for (; count < json_array_size(document) && count < MOST_VALUES; count++) {
        shares[count] = json_number_value(json_array_get(document, count));
    }
    add_row("heavy-churn", ht_str96_format("the harness's share of a pool tick"),
            ht_median_interval(shares, count, HT_CONFIDENCE), 0.02);
}

static void add_ecs(const json_t *document, const char *layout, const char *rival,
                    const char *rival_name, double target) {
    const json_t *rounds[] = {json_object_get(document, layout), json_object_get(document, rival)};
    double ns[2][MOST_VALUES] = {{0}};
    size_t count = 0;
    if (!rounds[1]) {
        fprintf(stderr, "No %s to compare %s with; see docs/plugins.md.\n", rival_name, layout);
        return;
    }
    for (; count < json_array_size(rounds[0]) && count < MOST_VALUES; count++) {
        ns[0][count] = json_number_value(json_array_get(rounds[0], count));
        ns[1][count] = json_number_value(json_array_get(rounds[1], count));
    }
    add_row("ecs", ht_str96_format("update_ns, dense in %s / %s", layout, rival_name),
            paired_ratio(ns[0], ns[1], count), target);
}

static void add_shifts(const ht_run *run) {
    const ht_scenario *worst = run->scenarios;
    for (size_t index = 1; index < run->scenario_count; index++) {
        if (rss_over_live(run->scenarios[index].cases) > rss_over_live(worst->cases)) {
            worst = &run->scenarios[index];
        }
    }
    add_rss(worst, "evac", 1.3);
}

static void add_frame_scratch(void) {
    static ht_run run;
    need(ht_run_open(&run, "scratch", &error));
    add_time(run.scenarios, HT_METRIC(alloc_ns), "arena", mallocs, 0.5);
}

int main(void) {
    static ht_run boom, churn, steady, random, die_off, shifts;
    need(ht_run_open(&boom, "boom", &error) && ht_run_open(&churn, "churn", &error) &&
         ht_run_open(&steady, "steady", &error) && ht_run_open(&die_off, "die-off", &error) &&
         ht_run_open(&shifts, "shifts", &error) && ht_run_open(&random, "random", &error));
    const json_t *micro = ht_json_read("micro.json", &error);
    const json_t *overhead = ht_json_read("overhead.json", &error);
    const json_t *ecs = ht_json_read("ecs.json", &error);
    need(micro && ecs && overhead);
    table = ht_text_table_make("llrrrl", "scenario|measure|ratio|95% interval|at most|");
    add_time(churn.scenarios, HT_METRIC(tick_p50_ns), "pool", mallocs, 0.38);
    add_time(churn.scenarios, HT_METRIC(tick_p50_ns), "dense", mallocs, 0.55);
    add_time(churn.scenarios, HT_METRIC(tick_p50_ns), "pool", peers, 0.55);
    add_against_array("heavy-churn");
    add_rss(churn.scenarios, "pool", 1.2);
    add_overhead(overhead);
    add_visit(micro, "dense");
    add_visit(micro, "pool");
    add_time(steady.scenarios, HT_METRIC(total_ns), "evac", mallocs, 0.9);
    add_rss_against(steady.scenarios, HT_METRIC(peak_rss_bytes), "evac",
                    best_of(steady.scenarios, mallocs, HT_METRIC(total_ns)), 1.02);
    add_time(steady.scenarios, HT_METRIC(tick_p99_ns), "evac", mallocs, 1.0);
    ht_set_text(&random.scenarios->name, "with random deaths");
    add_time(random.scenarios, HT_METRIC(total_ns), "evac", mallocs, 1.0);
    add_against_array("mixed-steady");
    add_time(boom.scenarios, HT_METRIC(total_ns), "evac", glibc, 1.0);
    add_time(steady.scenarios, HT_METRIC(alloc_ns), "zone", mallocs, 2.0);
    add_rss(steady.scenarios, "zone", 1.45);
    add_time(steady.scenarios, HT_METRIC(alloc_ns), "tlsf", glibc, 1.0);
    add_rss_against(steady.scenarios, HT_METRIC(peak_rss_bytes), "tlsf",
                    ht_case_labelled(steady.scenarios, glibc[0]), 1.05);
    /* That run ends 50 ticks after the die-off. */
    const ht_case *leanest = best_of(die_off.scenarios, mallocs, HT_METRIC(final_rss_bytes));
    add_rss_against(die_off.scenarios, HT_METRIC(final_rss_bytes), "evac", leanest, 0.21);
    add_rss_against(die_off.scenarios, HT_METRIC(final_rss_bytes), "zone", leanest, 0.3);
    add_shifts(&shifts);
    add_ecs(ecs, "columns", "groups", "EnTT's owning group", 1.0);
    add_ecs(ecs, "columns", "rows", "in rows", 0.5);
    add_ecs(ecs, "columns", "arrays", "plain arrays", 1.1);
    add_ecs(ecs, "columns", "views", "EnTT's views", 1.0);
    add_ecs(ecs, "rows", "structs", "plain structs", 1.1);
    add_frame_scratch();
    ht_text_table_print(&table, stdout);
    return 0;
}
