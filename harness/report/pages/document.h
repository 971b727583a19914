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
    FILE *body;         /* the page from its table of contents on, which is known only at the end */
    char *body_text;
    size_t body_length;
    ht_texts contents; /* for each heading, its title and then a hint */
    ht_texts terms;    /* those that the tables have used */
    bool is_brief;     /* tables leave their terms to the list at the end */
    bool has_failed;   /* to read a chart; finishing reports it */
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

void ht_put_markdown_part(ht_document *document, const char *part, const char *const *texts);

/* The title, and why the charts are missing if they are. Call it once, first. */
void ht_put_start(ht_document *document, const char *title);

/* Both go into the table of contents. There `hint` follows the title, and here `detail` does. */
void ht_put_heading(ht_document *document, const char *title);
void ht_put_detailed_heading(ht_document *document, const char *title, const char *detail,
                             const char *hint);

/* These free the table, and write nothing if it has no rows. */
void ht_put_table(ht_document *document, ht_text_table table);
void ht_put_folded_table(ht_document *document, const char *summary, ht_text_table table);

void ht_put_list(ht_document *document, const ht_texts *items);

/* Defines every term that the tables have used. */
void ht_put_terms(ht_document *document);
