/* The rows of a CSV trace, as spreadsheets save them and as programs leave them. */
#pragma once

#include "traces/import/csv_header.h"
#include "traces/import/input_file.h"
#include "traces/trace_builder.h"

typedef struct ht_csv_row {
    /* Trimmed, empty where the row is short, and NULL where there is no such column. */
    const char *cells[HT_CELL_COUNT];
    const ht_csv_header *header;
} ht_csv_row;

/* Blank rows are skipped. A taker that refuses a row must leave the trace as it was, since a last
 * row that was cut short is only counted as an oddity. */
typedef bool (*ht_row_taker)(void *reader, const ht_csv_row *row, ht_error *error);
bool ht_csv_read(ht_input_file *source, ht_trace_builder *trace, ht_row_taker take, void *reader,
                 ht_error *error);
