#include "harness/report/pages/detail_tables.h"

#include "base/quantity.h"
#include "harness/analysis/spikes.h"

#include <stdlib.h>
#include <string.h>

/* The label of the scenario's mark at this tick, or "". */
static const char *event_at(const ht_scenario_run *scenario, size_t tick) {
    size_t index = 0;
    const json_t *mark = NULL;
    json_array_foreach(json_object_get(scenario->json, "marks"), index, mark) {
        if (ht_json_number(mark, "tick") == (double)tick) {
            return ht_json_text(mark, "label");
        }
    }
    return "";
}

static void add_spike(ht_text_table *table, const ht_scenario_run *scenario,
                      const ht_case *measured, const ht_spike *spike) {
    const char *event = event_at(scenario, spike->tick);
    const double usual_ns = ht_case_metric(measured, "tick_p50_ns");
    ht_text_table_add(table, "%s", measured->label);
    ht_text_table_add(table, "%zu%s%s%s", spike->tick, *event ? " (" : "", event,
                      *event ? ")" : "");
    ht_text_table_add(table, "%s", ht_show_ns(spike->tick_ns).text);
    ht_text_table_add(table, usual_ns > 0 ? "%.1fx" : "-", spike->tick_ns / usual_ns);
    if (spike->phase) {
        ht_text_table_add(table, "%s, %s", spike->phase, ht_show_ns(spike->phase_ns).text);
    } else {
        ht_text_table_add(table, "-");
    }
    if (measured->pass_count == 1) {
        ht_text_table_add(table, "unknown: one pass");
    } else if (spike->repeat_count == measured->pass_count) {
        ht_text_table_add(table, "in every pass");
    } else {
        ht_text_table_add(table, "in %zu of %zu passes", spike->repeat_count, measured->pass_count);
    }
}

bool ht_put_worst_ticks(ht_document *document, const ht_run *run, const ht_scenario_run *scenario,
                        ht_error *error) {
    static const char header[] = "backend|tick|time|to median|cause|slow";
    ht_text_table usual = ht_text_table_make("llrrll", header);
    ht_text_table single = ht_text_table_make("llrrll", header);
    bool is_read = true;
    for (size_t index = 0; is_read && index < scenario->case_count; index++) {
        ht_spikes spikes;
        is_read = ht_find_slow_ticks(run, scenario, &scenario->cases[index], &spikes, error);
        for (size_t each = 0; each < spikes.count; each++) {
            add_spike(spikes.items[each].is_of_one_pass ? &single : &usual, scenario,
                      &scenario->cases[index], &spikes.items[each]);
        }
    }
    ht_put_table_under(document, "worst-ticks", usual);
    ht_put_folded_table(document, "The slowest tick of any one pass, where it is another", single);
    return is_read;
}

void ht_put_hottest(ht_document *document, const ht_scenario_run *scenario) {
    ht_text_table table = ht_text_table_make("llrr", "backend|function|instructions|share");
    for (size_t place = 0; place < scenario->case_count; place++) {
        const ht_case *measured = &scenario->cases[place];
        size_t index = 0;
        const json_t *entry = NULL;
        json_array_foreach(json_object_get(measured->json, "hottest"), index, entry) {
            const double count = ht_json_number(entry, "instructions");
            ht_text_table_add(&table, "%s", measured->label);
            ht_text_table_add(&table, "%s", ht_json_text(entry, "function"));
            ht_text_table_add(&table, "%s", ht_show_count(count).text);
            ht_text_table_add(&table, "%s",
                              ht_show_share(count / ht_case_metric(measured, "instructions")).text);
        }
    }
    ht_put_folded_table(document, "The hottest functions, by callgrind", table);
}

static bool share_a_row(const json_t *left, const json_t *right) {
    return json_equal(json_object_get(left, "backend"), json_object_get(right, "backend")) &&
           json_equal(json_object_get(left, "live"), json_object_get(right, "live"));
}

/* The index of the first result in the row of `entry`, of any operation if that is NULL. */
static size_t find_in_row(const json_t *results, const json_t *entry, const char *operation) {
    size_t index = 0;
    const json_t *result = NULL;
    json_array_foreach(results, index, result) {
        if (share_a_row(result, entry) &&
            (!operation || ht_text_equal(ht_json_text(result, "operation"), operation))) {
            break;
        }
    }
    return index;
}

void ht_put_operations(ht_document *document, const ht_run *run) {
    const json_t *results = json_object_get(run->json, "micro");
    ht_texts operations = {0};
    size_t index = 0;
    const json_t *result = NULL;
    json_array_foreach(results, index, result) {
        if (!ht_texts_contain(&operations, ht_json_text(result, "operation"))) {
            ht_texts_add(&operations, "%s", ht_json_text(result, "operation"));
        }
    }
    char *alignments = ht_format("lr%*s", (int)operations.count, "");
    memset(alignments + 2, 'r', operations.count);
    ht_text_table table = ht_text_table_make(alignments, "backend|live");
    for (size_t column = 0; column < operations.count; column++) {
        ht_text_table_add(&table, "%s", operations.items[column]);
    }
    json_array_foreach(results, index, result) {
        if (find_in_row(results, result, NULL) != index) {
            continue;
        }
        ht_text_table_add(&table, "%s", ht_json_text(result, "backend"));
        ht_text_table_add(&table, "%s", ht_show_count(ht_json_number(result, "live")).text);
        for (size_t column = 0; column < operations.count; column++) {
            const size_t found = find_in_row(results, result, operations.items[column]);
            ht_text_table_add(
                &table, "%s",
                ht_show_ns(ht_json_number(json_array_get(results, found), "ns")).text);
        }
    }
    ht_put_table_under(document, "micro", table);
    free(alignments);
    ht_texts_free(&operations);
}
