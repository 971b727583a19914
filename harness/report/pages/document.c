#include "harness/report/pages/document.h"

#include "base/embedded.h"
#include "base/formats/escape.h"
#include "harness/report/pages/html.h"
#include "harness/report/pages/terms.h"

#include <stdlib.h>
#include <string.h>

#define SCRIPT_FOLDER "harness/report/pages/script/"
#define CHART_LIBRARY "dygraphs.js"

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
    document->body = open_memstream(&document->body_text, &document->body_length);
    if (!document->body) {
        abort();
    }
    return true;
}

static void free_body(ht_document *document) {
    fclose(document->body);
    free(document->body_text);
    ht_texts_free(&document->contents);
    ht_texts_free(&document->terms);
}

void ht_document_discard(ht_document *document) {
    free_body(document);
    ht_output_discard(&document->page);
    if (document->markdown.stream) {
        ht_output_discard(&document->markdown);
    }
}

/* The files only declare things, so their order does not matter. */
static void put_script(FILE *stream) {
    const char *library = ht_embedded_text(CHART_LIBRARY);
    fprintf(stream, "%s\n</script>\n<script>\n\"use strict\";\n", library ? library : "");
    for (const ht_embedded_file *file = ht_embedded_files; file->path; file++) {
        fputs(ht_text_starts_with(file->path, SCRIPT_FOLDER) ? file->text : "", stream);
    }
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
        } else if (ht_text_starts_with(cursor, "{sentence}")) {
            ht_put_html_sentence(stream, texts[0]);
        } else if (ht_text_starts_with(cursor, "{style}")) {
            fputs(ht_embedded_text("harness/report/pages/page.css"), stream);
        } else if (ht_text_starts_with(cursor, "{script}")) {
            put_script(stream);
        } else {
            fputc(*cursor++, stream);
            continue;
        }
        cursor = strchr(cursor, '}') + 1;
    }
    return true;
}

void ht_put_markdown_part(ht_document *document, const char *part, const char *const *texts) {
    if (document->markdown.stream) {
        expand(document->markdown.stream, "harness/report/pages/parts.md.txt", part, texts,
               ht_put_markdown);
    }
}

static void put_html_part(FILE *stream, const char *part, const char *const *texts) {
    if (!expand(stream, "harness/report/pages/parts.html", part, texts, ht_put_xml)) {
        abort();
    }
}

void ht_put_part(ht_document *document, const char *part, const char *const *texts) {
    put_html_part(document->body, part, texts);
    ht_put_markdown_part(document, part, texts);
}

static ht_str96 anchor_of(size_t heading) {
    return ht_str96_format("section-%zu", heading + 1);
}

static void put_contents(const ht_document *document) {
    FILE *stream = document->page.stream;
    put_html_part(stream, "contents", NULL);
    for (size_t heading = 0; heading < document->contents.count / 2; heading++) {
        char *const *texts = document->contents.items + 2 * heading;
        put_html_part(stream, "contents-entry",
                      (const char *const[]){texts[0], texts[1], anchor_of(heading).text});
    }
    put_html_part(stream, "contents-end", NULL);
}

bool ht_document_finish(ht_document *document, ht_error *error) {
    if (document->has_failed) {
        *error = document->failure;
        ht_document_discard(document);
        return false;
    }
    if (!ht_embedded_text(CHART_LIBRARY)) {
        put_html_part(document->body, "no-library", NULL);
    }
    HT_PUT(document, "end", NULL);
    put_contents(document);
    fflush(document->body);
    fwrite(document->body_text, 1, document->body_length, document->page.stream);
    free_body(document);
    const bool is_saved = ht_output_commit(&document->page, error);
    return (!document->markdown.stream || ht_output_commit(&document->markdown, error)) && is_saved;
}

void ht_put_start(ht_document *document, const char *title) {
    put_html_part(document->page.stream, "start", &title);
    ht_put_markdown_part(document, "start", &title);
    if (!document->charts->is_drawn) {
        HT_PUT(document, "no-charts", document->charts->why_undrawn.text);
    }
}

void ht_put_detailed_heading(ht_document *document, const char *title, const char *detail,
                             const char *hint) {
    HT_PUT(document, *detail ? "detailed-heading" : "heading", title,
           anchor_of(document->contents.count / 2).text, detail);
    ht_texts_add(&document->contents, "%s", title);
    ht_texts_add(&document->contents, "%s", hint);
}

void ht_put_heading(ht_document *document, const char *title) {
    ht_put_detailed_heading(document, title, "", "");
}

static void explain_columns(ht_document *document, const ht_text_table *table) {
    bool has_fold = false;
    for (size_t column = 0; column < strlen(table->alignments); column++) {
        const char *term = table->cells.items[column];
        char *definition = ht_definition_of(term);
        if (definition && !ht_texts_contain(&document->terms, term)) {
            ht_texts_add(&document->terms, "%s", term);
        }
        if (definition && !document->is_brief) {
            if (!has_fold) {
                put_html_part(document->body, "columns", NULL);
            }
            has_fold = true;
            put_html_part(document->body, "term", (const char *const[]){term, definition});
        }
        free(definition);
    }
    if (has_fold) {
        put_html_part(document->body, "columns-end", NULL);
    }
}

void ht_put_table(ht_document *document, ht_text_table table) {
    if (ht_text_table_rows(&table)) {
        ht_put_html_table(document->body, &table);
        explain_columns(document, &table);
        if (document->markdown.stream) {
            fputc('\n', document->markdown.stream);
            ht_text_table_write_markdown(&table, document->markdown.stream);
        }
    }
    ht_text_table_free(&table);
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

void ht_put_terms(ht_document *document) {
    HT_PUT(document, "fold", "Terms");
    HT_PUT(document, "terms", NULL);
    for (size_t index = 0; index < document->terms.count; index++) {
        char *definition = ht_definition_of(document->terms.items[index]);
        HT_PUT(document, "term", document->terms.items[index], definition);
        free(definition);
    }
    HT_PUT(document, "terms-end", NULL);
    HT_PUT(document, "fold-end", NULL);
}
