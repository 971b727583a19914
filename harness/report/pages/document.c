#include "harness/report/pages/document.h"

#include "base/embedded.h"
#include "base/formats/escape.h"
#include "harness/report/gnuplot/line_styles.h"
#include "harness/report/pages/svg.h"

#include <stdlib.h>
#include <string.h>

bool ht_document_open(ht_document *document, const ht_chart_dir *charts, const char *page_path,
                      const char *markdown_path, ht_error *error) {
    *document = (ht_document){.charts = charts};
    if (!ht_output_open(&document->page, page_path, error)) {
        return false;
    }
    if (markdown_path && !ht_output_open(&document->markdown, markdown_path, error)) {
        ht_output_discard(&document->page);
        return false;
    }
    return true;
}

void ht_document_discard(ht_document *document) {
    ht_output_discard(&document->page);
    if (document->markdown.stream) {
        ht_output_discard(&document->markdown);
    }
}

bool ht_document_finish(ht_document *document, ht_error *error) {
    if (document->has_failed) {
        *error = document->failure;
        ht_document_discard(document);
        return false;
    }
    HT_PUT(document, "end", NULL);
    const bool is_saved = ht_output_commit(&document->page, error);
    return (!document->markdown.stream || ht_output_commit(&document->markdown, error)) && is_saved;
}

/* Returns false if the file has no such part. */
static bool expand(FILE *stream, const char *file, const char *part, const char *const *texts,
                   void (*put_text)(FILE *stream, const char *text)) {
    const ht_str96 heading = ht_str96_format("<!-- %s -->\n", part);
    const char *cursor = strstr(ht_embedded_text(file), heading.text);
    if (!cursor) {
        return false;
    }
    for (cursor += strlen(heading.text); *cursor && !ht_text_starts_with(cursor, "\n<!-- ");) {
        if (cursor[0] == '{' && cursor[1] >= '1' && cursor[1] <= '9' && cursor[2] == '}') {
            put_text(stream, texts[cursor[1] - '1']);
        } else if (ht_text_starts_with(cursor, "{code}")) {
            /* Markdown reads no escapes in a block of code, which only a new line could end. */
            ht_put_plain(stream, texts[0]);
        } else if (ht_text_starts_with(cursor, "{style}")) {
            fputs(ht_embedded_text("harness/report/pages/page.css"), stream);
        } else if (ht_text_starts_with(cursor, "{script}")) {
            fputs(ht_embedded_text("harness/report/pages/page.js"), stream);
        } else {
            fputc(*cursor++, stream);
            continue;
        }
        cursor = strchr(cursor, '}') + 1;
    }
    return true;
}

static void put_markdown_part(ht_document *document, const char *part, const char *const *texts) {
    if (document->markdown.stream) {
        expand(document->markdown.stream, "harness/report/pages/parts.md.txt", part, texts,
               ht_put_markdown);
    }
}

void ht_put_part(ht_document *document, const char *part, const char *const *texts) {
    if (!expand(document->page.stream, "harness/report/pages/parts.html", part, texts,
                ht_put_xml)) {
        abort();
    }
    put_markdown_part(document, part, texts);
}

void ht_put_start(ht_document *document, const char *title) {
    HT_PUT(document, "start", title);
    if (!document->charts->is_drawn) {
        HT_PUT(document, "no-charts", document->charts->why_undrawn.text);
    }
}

void ht_put_switches(ht_document *document, const ht_run *run) {
    ht_texts labels = {0};
    for (size_t place = 0; place < run->scenario_count; place++) {
        ht_add_labels(&labels, &run->scenarios[place]);
    }
    if (labels.count > 1) {
        HT_PUT(document, "switches", NULL);
        for (size_t index = 0; index < labels.count; index++) {
            const unsigned colour = ht_style_for(run, labels.items[index]).colour;
            HT_PUT(document, "switch", labels.items[index], ht_str96_format("%06x", colour).text);
        }
        HT_PUT(document, "switches-end", NULL);
    }
    ht_texts_free(&labels);
}

void ht_put_table(ht_document *document, ht_text_table table) {
    if (ht_text_table_rows(&table)) {
        ht_text_table_write_html(&table, document->page.stream);
        if (document->markdown.stream) {
            fputc('\n', document->markdown.stream);
            ht_text_table_write_markdown(&table, document->markdown.stream);
        }
    }
    ht_text_table_free(&table);
}

void ht_put_table_under(ht_document *document, const char *part, ht_text_table table) {
    if (ht_text_table_rows(&table)) {
        HT_PUT(document, part, NULL);
    }
    ht_put_table(document, table);
}

void ht_put_folded_table(ht_document *document, const char *summary, ht_text_table table) {
    if (!ht_text_table_rows(&table)) {
        ht_text_table_free(&table);
        return;
    }
    HT_PUT(document, "fold", summary);
    ht_put_table(document, table);
    HT_PUT(document, "fold-end", NULL);
}

void ht_put_list(ht_document *document, const ht_texts *items) {
    if (!items->count) {
        return;
    }
    HT_PUT(document, "list", NULL);
    for (size_t index = 0; index < items->count; index++) {
        HT_PUT(document, "item", items->items[index]);
    }
    HT_PUT(document, "list-end", NULL);
}

static bool is_among(const ht_picture *picture, const ht_scenario_run *scenario,
                     ht_figure_kind first, ht_figure_kind last) {
    return picture->scenario == scenario && picture->kind >= first && picture->kind <= last;
}

bool ht_has_charts(const ht_document *document, const ht_scenario_run *scenario,
                   ht_figure_kind first, ht_figure_kind last) {
    const ht_chart_dir *charts = document->charts;
    for (size_t index = 0; charts->is_drawn && index < charts->count; index++) {
        if (is_among(&charts->pictures[index], scenario, first, last)) {
            return true;
        }
    }
    return false;
}

/* The page holds the picture, and the Markdown links to its file. */
static void put_chart(ht_document *document, size_t index) {
    const ht_chart_dir *charts = document->charts;
    const ht_picture *picture = &charts->pictures[index];
    char *svg = ht_chart_dir_read_svg(charts, index, &document->failure);
    if (!svg) {
        document->has_failed = true;
        return;
    }
    HT_PUT(document, "chart", picture->title, picture->backend ? picture->backend : "");
    ht_svg_embed(document->page.stream, svg, index, &picture->plot_backends);
    HT_PUT(document, "chart-end", NULL);
    free(svg);
    const char *extension = charts->formats & HT_FORMAT_SVG   ? "svg"
                            : charts->formats & HT_FORMAT_PNG ? "png"
                                                              : NULL;
    put_markdown_part(document, extension ? "chart-image" : "chart-link",
                      (const char *const[]){picture->title, picture->name, extension});
}

void ht_put_charts(ht_document *document, const ht_scenario_run *scenario, ht_figure_kind first,
                   ht_figure_kind last) {
    if (!ht_has_charts(document, scenario, first, last)) {
        return;
    }
    HT_PUT(document, "charts", NULL);
    for (size_t index = 0; index < document->charts->count; index++) {
        if (is_among(&document->charts->pictures[index], scenario, first, last)) {
            put_chart(document, index);
        }
    }
    HT_PUT(document, "charts-end", NULL);
}
