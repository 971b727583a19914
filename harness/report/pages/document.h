/* A page, and a Markdown file written along with it from the same calls. The markup of their parts
 * is in parts.html and parts.md.txt. */
#pragma once

#include "base/formats/text_table.h"
#include "base/os/files.h"
#include "harness/report/charts/chart_dir.h"

typedef struct ht_document {
    const ht_chart_dir *charts;
    ht_output page;
    ht_output markdown; /* without a stream if none is wanted */
    bool has_failed;    /* to read a chart; finishing reports it */
    ht_error failure;
} ht_document;

/* `markdown_path` may be NULL. If this succeeds, finish or discard the document. */
bool ht_document_open(ht_document *document, const ht_chart_dir *charts, const char *page_path,
                      const char *markdown_path, ht_error *error);
bool ht_document_finish(ht_document *document, ht_error *error);
void ht_document_discard(ht_document *document);

/* Writes the named part, with {1} standing for the first text and so on, each kept as text. A part
 * that the Markdown lacks is for the page alone. */
void ht_put_part(ht_document *document, const char *part, const char *const *texts);
#define HT_PUT(document, part, ...) ht_put_part(document, part, (const char *const[]){__VA_ARGS__})

/* The title, and why the charts are missing if they are. */
void ht_put_start(ht_document *document, const char *title);

/* The switches that hide and show the run's backends. */
void ht_put_switches(ht_document *document, const ht_run *run);

/* These free the table, and write nothing if it has no rows. */
void ht_put_table(ht_document *document, ht_text_table table);
void ht_put_table_under(ht_document *document, const char *part, ht_text_table table);
void ht_put_folded_table(ht_document *document, const char *summary, ht_text_table table);

void ht_put_list(ht_document *document, const ht_texts *items);

/* Of the scenario's drawn charts, those of the kinds from `first` to `last`. */
bool ht_has_charts(const ht_document *document, const ht_scenario_run *scenario,
                   ht_figure_kind first, ht_figure_kind last);
void ht_put_charts(ht_document *document, const ht_scenario_run *scenario, ht_figure_kind first,
                   ht_figure_kind last);
