/* The values in a CSV trace's cells. What a spreadsheet may have rounded or grouped is refused. */
#pragma once

#include "traces/trace_builder.h"

/* A whole number, which may be negative. `column` is for the error. */
bool ht_cell_time(const char *text, const char *column, int64_t *time, ht_error *error);
bool ht_cell_size(const char *text, uint64_t *size, ht_error *error);

/* As the bits of a trace's traits. An empty cell, or NULL for no column, asks for none. */
bool ht_cell_alignment(const char *text, unsigned *traits, ht_error *error);

/* Any text, as a 64-bit hash. */
bool ht_cell_id(const char *text, uint64_t *id, ht_error *error);

/* Any text, in any letter case, as a key. An empty cell, or NULL for no column, gives 0. */
bool ht_cell_thread(const char *text, uint64_t *key, ht_error *error);

/* Makes it the thread of the operations that follow, in a file that has the column. */
void ht_cell_enter_thread(ht_trace_builder *trace, uint64_t key);
