/* The values in a CSV trace's cells. What a spreadsheet may have rounded or grouped is refused. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* A whole number, which may be negative. `column` is for the error. */
bool ht_cell_time(const char *text, const char *column, int64_t *time, ht_error *error);
bool ht_cell_size(const char *text, uint64_t *size, ht_error *error);

/* Any text, as a 64-bit hash. */
bool ht_cell_id(const char *text, uint64_t *id, ht_error *error);
