#include "harness/report/pages/detail_tables.h"

#include "base/quantity.h"

#include <stdlib.h>
#include <string.h>

void ht_put_hottest(ht_document *document, const ht_scenario *scenario) {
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
    if (ht_text_table_rows(&table)) {
        ht_put_heading(document, "Single operations");
    }
    ht_put_folded_table(
        document, "The time for one operation, by Google Benchmark, with so many objects live",
        table);
    free(alignments);
    ht_texts_free(&operations);
}
