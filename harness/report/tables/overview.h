/* The screenful that ends a run: its scenarios side by side, and their verdicts. */
#pragma once

#include "harness/run/run.h"

#include <stdio.h>

/* One table for all the scenarios, and whatever went wrong in them. A lone scenario gets its own
 * table, which is no longer. */
void ht_overview_print(const ht_run *run, FILE *stream);

/* What to choose for each scenario, or who leads across a sweep. */
void ht_verdicts_print(const ht_run *run, FILE *stream);
