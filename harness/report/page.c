#include "harness/report/page.h"

#include "base/quantity.h"
#include "harness/report/escape.h"
#include "harness/report/html.h"
#include "harness/report/summary.h"

#include <stdlib.h>
#include <string.h>

static void put_grid(FILE *stream, ht_grid *grid) {
    if (ht_grid_rows(grid)) {
        ht_grid_write_html(grid, stream);
    }
    ht_grid_free(grid);
}

static void put_notes(FILE *stream, ht_texts *notes) {
    for (size_t index = 0; index < notes->count; index++) {
        if (*notes->items[index]) {
            HT_HTML_PUT(stream, "note", notes->items[index]);
        }
    }
    ht_texts_free(notes);
}

static void put_top(FILE *stream, const ht_run *run, const char *why_undrawn) {
    HT_HTML_PUT(stream, "start", "heaptick report");
    if (!run->is_complete) {
        HT_HTML_PUT(stream, "incomplete", NULL);
    }
    size_t index = 0;
    const json_t *warning = NULL;
    json_array_foreach(json_object_get(run->json, "warnings"), index, warning) {
        if (json_is_string(warning)) {
            HT_HTML_PUT(stream, "warning", json_string_value(warning));
        }
    }
    if (why_undrawn) {
        HT_HTML_PUT(stream, "no-charts", why_undrawn);
    }
    HT_HTML_PUT(stream, "contents", NULL);
    for (index = 0; run->scenario_count > 1 && index < run->scenario_count; index++) {
        HT_HTML_PUT(stream, "contents-entry", ht_short_format("%zu", index + 1).text,
                    run->scenarios[index].key);
    }
    HT_HTML_PUT(stream, "contents-end", NULL);
}

static void put_summary(FILE *stream, const ht_run *run, const ht_scenario_run *scenario,
                        size_t number) {
    const bool has_title = !ht_text_equal(scenario->title, scenario->name);
    char *detail =
        ht_format("%s%s%s tick%s", has_title ? scenario->title : "", has_title ? ", " : "",
                  ht_show_count((double)scenario->ticks).text, scenario->ticks == 1 ? "" : "s");
    HT_HTML_PUT(stream, "scenario", ht_short_format("%zu", number).text, scenario->key, detail);
    free(detail);
    ht_grid summary = ht_summary_grid(scenario);
    put_grid(stream, &summary);
    ht_texts notes = {0};
    ht_summary_notes(run, scenario, &notes);
    put_notes(stream, &notes);
}

static bool put_charts(FILE *stream, const ht_gallery *gallery, size_t first, size_t end,
                       ht_error *error) {
    HT_HTML_PUT(stream, "charts", NULL);
    for (size_t index = first; index < end; index++) {
        char *svg = ht_gallery_read_svg(gallery, index, error);
        if (!svg) {
            return false;
        }
        HT_HTML_PUT(stream, "chart", gallery->titles.items[index]);
        ht_html_put_svg(stream, svg, index);
        HT_HTML_PUT(stream, "chart-end", NULL);
        free(svg);
    }
    HT_HTML_PUT(stream, "charts-end", NULL);
    return true;
}

static void put_hyperfine(FILE *stream, const ht_scenario_run *scenario) {
    ht_grid grid = ht_hyperfine_grid(scenario);
    if (ht_grid_rows(&grid)) {
        HT_HTML_PUT(stream, "hyperfine", NULL);
    }
    put_grid(stream, &grid);
}

static bool share_a_row(const json_t *left, const json_t *right) {
    return json_equal(json_object_get(left, "backend"), json_object_get(right, "backend")) &&
           json_equal(json_object_get(left, "live"), json_object_get(right, "live"));
}

/* The index of the first result in the row of `member`, of any operation if that is NULL. */
static size_t find_in_row(const json_t *results, const json_t *member, const char *operation) {
    size_t index = 0;
    const json_t *result = NULL;
    json_array_foreach(results, index, result) {
        if (share_a_row(result, member) &&
            (!operation || ht_text_equal(ht_json_text(result, "operation"), operation))) {
            break;
        }
    }
    return index;
}

/* A row for each backend and population, and a column for each operation. */
static void put_micro(FILE *stream, const json_t *results) {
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
    ht_grid grid = ht_grid_make(alignments, "backend|live");
    for (size_t column = 0; column < operations.count; column++) {
        ht_grid_add(&grid, "%s", operations.items[column]);
    }
    json_array_foreach(results, index, result) {
        if (find_in_row(results, result, NULL) != index) {
            continue;
        }
        ht_grid_add(&grid, "%s", ht_json_text(result, "backend"));
        ht_grid_add(&grid, "%s", ht_show_count(ht_json_number(result, "live")).text);
        for (size_t column = 0; column < operations.count; column++) {
            const size_t found = find_in_row(results, result, operations.items[column]);
            ht_grid_add(&grid, "%s",
                        ht_show_ns(ht_json_number(json_array_get(results, found), "ns")).text);
        }
    }
    if (ht_grid_rows(&grid)) {
        HT_HTML_PUT(stream, "micro", NULL);
    }
    put_grid(stream, &grid);
    free(alignments);
    ht_texts_free(&operations);
}

static void put_facts(FILE *stream, const ht_run *run, const char *subject) {
    ht_grid grid = ht_grid_make("ll", ht_short_format("%s|value", subject).text);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(run->json, subject), key, value) {
        ht_grid_add(&grid, "%s", key);
        if (json_is_string(value)) {
            ht_grid_add(&grid, "%s", json_string_value(value));
        } else if (json_is_boolean(value)) {
            ht_grid_add(&grid, "%s", json_is_true(value) ? "yes" : "no");
        } else {
            const double number = ht_json_value(value);
            const bool is_size = ht_text_ends_with(key, "_bytes");
            ht_grid_add(&grid, "%s", (is_size ? ht_show_bytes : ht_show_count)(number).text);
        }
    }
    put_grid(stream, &grid);
}

static void put_about(FILE *stream, const ht_run *run) {
    char *command = NULL;
    size_t length = 0;
    FILE *buffer = open_memstream(&command, &length);
    if (!buffer) {
        abort();
    }
    size_t index = 0;
    const json_t *word = NULL;
    json_array_foreach(json_object_get(run->json, "command"), index, word) {
        fputs(index ? " " : "", buffer);
        ht_put_shell_word(buffer, json_is_string(word) ? json_string_value(word) : "");
    }
    fclose(buffer);
    HT_HTML_PUT(stream, "about", command, ht_json_text(run->json, "started"));
    free(command);
    put_facts(stream, run, "machine");
    put_facts(stream, run, "build");
}

bool ht_page_write(FILE *stream, const ht_gallery *gallery, const size_t *chart_starts,
                   const char *why_undrawn, ht_error *error) {
    const ht_run *run = gallery->run;
    put_top(stream, run, gallery->is_drawn ? NULL : why_undrawn);
    for (size_t index = 0; index < run->scenario_count; index++) {
        put_summary(stream, run, &run->scenarios[index], index + 1);
        if (gallery->is_drawn &&
            !put_charts(stream, gallery, chart_starts[index], chart_starts[index + 1], error)) {
            return false;
        }
        put_hyperfine(stream, &run->scenarios[index]);
    }
    put_micro(stream, json_object_get(run->json, "micro"));
    ht_texts legend = {0};
    ht_texts_split(&legend, ht_summary_legend, '\n');
    HT_HTML_PUT(stream, "legend", NULL);
    put_notes(stream, &legend);
    put_about(stream, run);
    HT_HTML_PUT(stream, "end", NULL);
    return true;
}
