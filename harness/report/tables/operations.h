/* The times of single operations, from `run --with micro`. */
#pragma once

#include "base/formats/text_table.h"
#include "harness/run/run.h"

/* A row for each backend at this population; or with 0, for each backend and population. */
ht_text_table ht_operations_table(const ht_run *run, size_t live);

/* At the largest population. Prints nothing for a run that has none. */
void ht_operations_print(const ht_run *run, FILE *stream);
