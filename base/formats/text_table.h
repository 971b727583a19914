/* A table of text, built once and written for a terminal, Markdown or a page. Cells hold plain
 * text, and each writer keeps it so. */
#pragma once

#include "base/memory.h"

#include <stdio.h>

typedef struct ht_text_table {
    const char *alignments; /* 'l' or 'r' for each column */
    ht_texts cells;         /* row by row; the first row is the header */
} ht_text_table;

/* `header` is the column titles with '|' between them. */
ht_text_table ht_text_table_make(const char *alignments, const char *header);
#define ht_text_table_add(table, ...) ht_texts_add(&(table)->cells, __VA_ARGS__)
void ht_text_table_add_pair(ht_text_table *table, const char *first, const char *second);

/* Fills the rest of a row that has been started with empty cells. */
void ht_text_table_end_row(ht_text_table *table);

/* Not counting the header. */
size_t ht_text_table_rows(const ht_text_table *table);
void ht_text_table_free(ht_text_table *table);

void ht_text_table_print(const ht_text_table *table, FILE *stream);
void ht_text_table_flush(ht_text_table *table, FILE *stream); /* prints it, and frees it */
void ht_text_table_write_markdown(const ht_text_table *table, FILE *stream);
