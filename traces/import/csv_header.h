/* Finds a CSV trace's header among its first lines, whatever the separator, and tells which column
 * holds what. */
#pragma once

#include "base/error.h"
#include "traces/summary.h"

typedef enum {
    HT_CELL_ID,
    HT_CELL_SIZE,
    HT_CELL_LOWER,
    HT_CELL_UPPER,
    HT_CELL_TICK,
    HT_CELL_OP,
    HT_CELL_THREAD,
    HT_CELL_SITE,
    HT_CELL_ALIGNMENT,
    HT_CELL_GAPS,
    HT_CELL_COUNT
} ht_cell;

#define HT_NO_COLUMN SIZE_MAX

typedef struct ht_csv_header {
    ht_trace_kind kind; /* HT_TRACE_UNKNOWN if no line has all the columns of a format */
    uint64_t line;
    unsigned char separator;
    size_t width;
    size_t columns[HT_CELL_COUNT]; /* HT_NO_COLUMN for those that the file or its format lacks */
    bool has_inclusive_end;
    ht_str96 ignored; /* the titles of unread columns that may change what a row means */
} ht_csv_header;

/* `text` is the start of a file. Fails if a line is nearly a header, or is an ambiguous one. */
bool ht_csv_find_header(const char *text, ht_csv_header *header, ht_error *error);
