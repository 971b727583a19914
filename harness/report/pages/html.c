#include "harness/report/pages/html.h"

#include "base/formats/escape.h"
#include "base/formats/json.h"
#include "harness/report/pages/terms.h"
#include "harness/run/metrics.h"

#include <stdlib.h>
#include <string.h>

void ht_put_html_sentence(FILE *stream, const char *text) {
    while (*text) {
        const size_t length = strcspn(text + 1, " ,.;") + 1;
        const size_t lead = *text == ' ';
        const ht_metric *metric = ht_metric_spelled(text + lead, length - lead);
        if (metric && strchr(metric->name, '_')) {
            fprintf(stream, "%.*s<abbr title=\"%s\">%s</abbr>", (int)lead, text, metric->name,
                    metric->words);
        } else {
            char *word = ht_format("%.*s", (int)length, text);
            ht_put_xml(stream, word);
            free(word);
        }
        text += length;
    }
}

static void put_attribute(FILE *stream, const char *name, const char *value) {
    fprintf(stream, " %s=\"", name);
    ht_put_xml(stream, value);
    fputc('"', stream);
}

static void put_heading(FILE *stream, const char *heading, bool is_number) {
    char *definition = ht_definition_of(heading);
    fputs(is_number ? "<th class=\"number\"" : "<th", stream);
    if (definition) {
        put_attribute(stream, "title", definition);
    }
    fputc('>', stream);
    ht_put_xml(stream, heading);
    fputs("</th>", stream);
    free(definition);
}

static void put_cell(FILE *stream, const char *heading, const char *text, bool is_number) {
    const ht_metric *metric =
        ht_text_equal(heading, "metric") ? ht_metric_spelled(text, strlen(text)) : NULL;
    const bool is_tick = ht_text_ends_with(heading, "at tick") || ht_text_equal(heading, "frame") ||
                         ht_text_equal(heading, "slice");
    fputs(is_number ? "<td class=\"number\"" : "<td", stream);
    if (is_tick && !ht_text_equal(text, "-")) {
        put_attribute(stream, "data-tick", text);
    }
    fputc('>', stream);
    if (metric) {
        fprintf(stream, "%s <code>%s</code>", metric->words, metric->name);
    } else {
        ht_put_xml(stream, text);
    }
    fputs("</td>", stream);
}

void ht_put_html_table(FILE *stream, const ht_text_table *table) {
    const size_t columns = strlen(table->alignments);
    char *const *headings = table->cells.items;
    fputs("<div class=\"grid\"><table>\n<thead><tr>", stream);
    for (size_t column = 0; column < columns; column++) {
        put_heading(stream, headings[column], table->alignments[column] == 'r');
    }
    fputs("</tr></thead>\n", stream);
    for (size_t row = 1; row <= ht_text_table_rows(table); row++) {
        char *const *cells = headings + row * columns;
        fputs("<tr", stream);
        if (ht_text_equal(headings[0], "backend")) {
            put_attribute(stream, "data-backend", cells[0]);
        }
        fputc('>', stream);
        for (size_t column = 0; column < columns; column++) {
            put_cell(stream, headings[column], cells[column], table->alignments[column] == 'r');
        }
        fputs("</tr>\n", stream);
    }
    fputs("</table></div>\n", stream);
}

/* In JSON a "<" can stand only in a string, where its escape means the same and ends no element. */
static int put_json_piece(const char *piece, size_t length, void *stream) {
    for (const char *end = piece + length; piece < end;) {
        const char *bracket = memchr(piece, '<', (size_t)(end - piece));
        fwrite(piece, 1, (size_t)((bracket ? bracket : end) - piece), stream);
        fputs(bracket ? "\\u003c" : "", stream);
        piece = bracket ? bracket + 1 : end;
    }
    return 0;
}

void ht_put_html_data(FILE *stream, const json_t *data) {
    fputs("<script type=\"application/json\">", stream);
    json_dump_callback(data, put_json_piece, stream, JSON_COMPACT | JSON_REAL_PRECISION(12));
    fputs("</script>\n", stream);
}
