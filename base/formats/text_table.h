/* A table of text, built once and written for a terminal, Markdown or HTML. Cells hold plain text,
 * and each writer keeps it so. */
#ifndef HT_TEXT_TABLE_H
#define HT_TEXT_TABLE_H

#include "base/memory.h"

#include <stdio.h>

typedef struct ht_grid {
    const char *alignments; /* 'l' or 'r' for each column */
    ht_texts cells;         /* row by row; the first row is the header */
} ht_grid;

/* `header` is the column titles with '|' between them. */
ht_grid ht_grid_make(const char *alignments, const char *header);
#define ht_grid_add(grid, ...) ht_texts_add(&(grid)->cells, __VA_ARGS__)

/* Fills the rest of a row that has been started with empty cells. */
void ht_grid_end_row(ht_grid *grid);

/* Not counting the header. */
size_t ht_grid_rows(const ht_grid *grid);
void ht_grid_free(ht_grid *grid);

void ht_grid_print(const ht_grid *grid, FILE *stream);
void ht_grid_write_markdown(const ht_grid *grid, FILE *stream);
void ht_grid_write_html(const ht_grid *grid, FILE *stream);

#endif
