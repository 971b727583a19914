/* CSV as spreadsheets save it: finds the header among the first lines, whatever the separator, and
 * hands over the columns that a format knows. */
#pragma once

#include "traces/import/input_file.h"
#include "traces/summary.h"

/* The cells of a row, in the order id,size,lower,upper or id,size,tick,op, and then thread,site. */
enum {
    HT_CELL_ID,
    HT_CELL_SIZE,
    HT_CELL_LOWER,
    HT_CELL_UPPER,
    HT_CELL_THREAD,
    HT_CELL_SITE,
    HT_CELL_COUNT
};
enum { HT_CELL_TICK = HT_CELL_LOWER, HT_CELL_OP = HT_CELL_UPPER };

/* `text` is the start of a file. */
ht_trace_kind ht_csv_recognise(const char *text);

/* Fails, setting `line`, if a line is nearly a header. */
bool ht_csv_explain(const char *text, uint64_t *line, ht_error *error);

/* Cells come trimmed, and empty where a row is short. The thread is NULL if there is no such
 * column. Blank rows are skipped. */
typedef bool (*ht_row_taker)(void *reader, const char *const *cells, ht_error *error);
bool ht_csv_read(ht_input_file *source, ht_row_taker take, void *reader, ht_error *error);
