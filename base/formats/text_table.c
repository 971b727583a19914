#include "base/formats/text_table.h"

#include "base/formats/escape.h"
#include "base/formats/terminal.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

ht_grid ht_grid_make(const char *alignments, const char *header) {
    ht_grid grid = {.alignments = alignments};
    ht_texts_split(&grid.cells, header, '|');
    return grid;
}

static size_t column_count(const ht_grid *grid) {
    const size_t count = strlen(grid->alignments);
    return count ? count : 1;
}

void ht_grid_end_row(ht_grid *grid) {
    while (grid->cells.count % column_count(grid)) {
        ht_grid_add(grid, "%s", "");
    }
}

size_t ht_grid_rows(const ht_grid *grid) {
    return grid->cells.count / column_count(grid) - 1;
}

void ht_grid_free(ht_grid *grid) {
    ht_texts_free(&grid->cells);
}

static void print_row(const ht_grid *grid, size_t row, const size_t *widths, FILE *stream) {
    size_t owed = 0; /* spaces are written only when something follows them */
    for (size_t column = 0; column < column_count(grid); column++) {
        char *cell = ht_duplicate(grid->cells.items[row * column_count(grid) + column]);
        const size_t padding = widths[column] - ht_terminal_width_of(cell);
        const bool is_right = grid->alignments[column] == 'r';
        ht_text_make_printable(cell);
        owed += 2 + (is_right ? padding : 0);
        if (*cell) {
            fprintf(stream, "%*s%s", (int)owed, "", cell);
            owed = 0;
        }
        owed += is_right ? 0 : padding;
        free(cell);
    }
}

void ht_grid_print(const ht_grid *grid, FILE *stream) {
    size_t *widths = ht_allocate(column_count(grid), sizeof *widths);
    for (size_t index = 0; index < grid->cells.count; index++) {
        const size_t width = ht_terminal_width_of(grid->cells.items[index]);
        size_t *widest = &widths[index % column_count(grid)];
        *widest = width > *widest ? width : *widest;
    }
    for (size_t row = 0; row <= ht_grid_rows(grid); row++) {
        fputs(row ? "" : ht_ink(stream, HT_DIM), stream);
        print_row(grid, row, widths, stream);
        fprintf(stream, "%s\n", row ? "" : ht_ink(stream, HT_PLAIN));
    }
    free(widths);
}

void ht_grid_write_markdown(const ht_grid *grid, FILE *stream) {
    const size_t columns = column_count(grid);
    for (size_t index = 0; index < grid->cells.count; index++) {
        fputs("| ", stream);
        ht_put_markdown(stream, grid->cells.items[index]);
        fputs(index % columns == columns - 1 ? " |\n" : " ", stream);
        for (size_t column = 0; index == columns - 1 && column < columns; column++) {
            fputs(grid->alignments[column] == 'r' ? "|--:" : "|---", stream);
            fputs(column == columns - 1 ? "|\n" : "", stream);
        }
    }
}

void ht_grid_write_html(const ht_grid *grid, FILE *stream) {
    const size_t columns = column_count(grid);
    fputs("<div class=\"grid\"><table>\n", stream);
    for (size_t index = 0; index < grid->cells.count; index++) {
        const char *tag = index < columns ? "th" : "td";
        fprintf(stream, "%s<%s%s>", index % columns ? "" : "<tr>", tag,
                grid->alignments[index % columns] == 'r' ? " class=\"number\"" : "");
        ht_put_xml(stream, grid->cells.items[index]);
        fprintf(stream, "</%s>%s", tag, index % columns == columns - 1 ? "</tr>\n" : "");
    }
    fputs("</table></div>\n", stream);
}
