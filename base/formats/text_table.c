#include "base/formats/text_table.h"

#include "base/formats/escape.h"
#include "base/formats/terminal.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

ht_text_table ht_text_table_make(const char *alignments, const char *header) {
    ht_text_table table = {.alignments = alignments};
    ht_texts_split(&table.cells, header, '|');
    return table;
}

static size_t column_count(const ht_text_table *table) {
    const size_t count = strlen(table->alignments);
    return count ? count : 1;
}

void ht_text_table_add_pair(ht_text_table *table, const char *first, const char *second) {
    ht_text_table_add(table, "%s", first);
    ht_text_table_add(table, "%s", second);
}

void ht_text_table_end_row(ht_text_table *table) {
    while (table->cells.count % column_count(table)) {
        ht_text_table_add(table, "%s", "");
    }
}

size_t ht_text_table_rows(const ht_text_table *table) {
    return table->cells.count / column_count(table) - 1;
}

void ht_text_table_free(ht_text_table *table) {
    ht_texts_free(&table->cells);
}

static void print_row(const ht_text_table *table, size_t row, const size_t *widths, FILE *stream) {
    size_t owed = 0; /* spaces are written only when something follows them */
    for (size_t column = 0; column < column_count(table); column++) {
        char *cell = ht_duplicate(table->cells.items[row * column_count(table) + column]);
        const size_t padding = widths[column] - ht_terminal_width_of(cell);
        const bool is_right = table->alignments[column] == 'r';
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

void ht_text_table_print(const ht_text_table *table, FILE *stream) {
    size_t *widths = ht_allocate(column_count(table), sizeof *widths);
    for (size_t index = 0; index < table->cells.count; index++) {
        const size_t width = ht_terminal_width_of(table->cells.items[index]);
        size_t *widest = &widths[index % column_count(table)];
        *widest = width > *widest ? width : *widest;
    }
    for (size_t row = 0; row <= ht_text_table_rows(table); row++) {
        fputs(row ? "" : ht_ansi_code(stream, HT_DIM), stream);
        print_row(table, row, widths, stream);
        fprintf(stream, "%s\n", row ? "" : ht_ansi_code(stream, HT_PLAIN));
    }
    free(widths);
}

void ht_text_table_flush(ht_text_table *table, FILE *stream) {
    ht_text_table_print(table, stream);
    ht_text_table_free(table);
}

void ht_text_table_write_markdown(const ht_text_table *table, FILE *stream) {
    const size_t columns = column_count(table);
    for (size_t index = 0; index < table->cells.count; index++) {
        fputs("| ", stream);
        ht_put_markdown(stream, table->cells.items[index]);
        fputs(index % columns == columns - 1 ? " |\n" : " ", stream);
        for (size_t column = 0; index == columns - 1 && column < columns; column++) {
            fputs(table->alignments[column] == 'r' ? "|--:" : "|---", stream);
            fputs(column == columns - 1 ? "|\n" : "", stream);
        }
    }
}
