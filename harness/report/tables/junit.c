#include "base/formats/escape.h"
#include "harness/report/tables/comparison.h"

#include <string.h>

/* Test viewers do not keep columns, so each row becomes a line that names its cells. */
static void put_changes(FILE *stream, const ht_case_comparison *result) {
    ht_text_table table = ht_comparison_changes(result);
    const size_t columns = strlen(table.alignments);
    for (size_t index = columns; index < table.cells.count; index++) {
        const size_t column = index % columns;
        if (column && *table.cells.items[index]) {
            fprintf(stream, "%s %s ", column == 1 ? ":" : ";", table.cells.items[column]);
        }
        ht_put_xml(stream, table.cells.items[index]);
        fputs(column == columns - 1 ? "\n" : "", stream);
    }
    ht_text_table_free(&table);
}

/* The metrics that regressed, or else the first finding. */
static void put_message(FILE *stream, const ht_case_comparison *result) {
    bool is_named = false;
    for (size_t index = 0; index < result->change_count; index++) {
        if (result->changes[index].judgement == HT_REGRESSED) {
            fprintf(stream, "%s%s",
                    is_named ? ", " : "regressed: ", result->changes[index].metric->name);
            is_named = true;
        }
    }
    if (!is_named && result->findings.count) {
        ht_put_xml(stream, result->findings.items[0]);
    }
}

static void write_case(FILE *stream, const ht_case_comparison *result) {
    const bool is_passed = result->judgement < HT_NOT_COMPARABLE;
    const char *tag = is_passed                           ? "system-out"
                      : result->judgement == HT_REGRESSED ? "failure"
                                                          : "error";
    fputs("<testcase classname=\"", stream);
    ht_put_xml(stream, result->scenario_key);
    fputs("\" name=\"", stream);
    ht_put_xml(stream, result->id);
    fprintf(stream, "\"><%s", tag);
    if (!is_passed) {
        fputs(" message=\"", stream);
        put_message(stream, result);
        fputc('"', stream);
    }
    fprintf(stream, ">%s\n", ht_standing_name(result->judgement));
    ht_put_lines(stream, "", &result->findings, ht_put_xml);
    put_changes(stream, result);
    fprintf(stream, "</%s></testcase>\n", tag);
}

void ht_comparison_write_junit(const ht_comparison *comparison, FILE *stream) {
    const ht_texts *obstacles = &comparison->obstacles;
    const size_t extra_tests = obstacles->count > 0;
    fprintf(stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "<testsuite name=\"heaptick compare\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n",
            comparison->case_count + extra_tests, comparison->counts[HT_REGRESSED],
            comparison->counts[HT_NOT_COMPARABLE] + extra_tests);
    for (size_t index = 0; index < comparison->case_count; index++) {
        write_case(stream, &comparison->cases[index]);
    }
    if (extra_tests) {
        fputs("<testcase classname=\"heaptick\" name=\"both runs are whole\">"
              "<error message=\"not comparable\">",
              stream);
        ht_put_lines(stream, "", obstacles, ht_put_xml);
        fputs("</error></testcase>\n", stream);
    }
    fputs("<system-out>", stream);
    ht_put_lines(stream, "", &comparison->notes, ht_put_xml);
    fputs("</system-out>\n</testsuite>\n</testsuites>\n", stream);
}
