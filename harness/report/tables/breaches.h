#pragma once

#include "base/formats/text_table.h"
#include "harness/run/run.h"

/* Who breaks which limit of the budget, by how much and when, the worst first. Free the table even
 * if this fails, which it does only if a series cannot be read. */
bool ht_breaches_table(ht_text_table *table, const ht_run *run, const ht_scenario *scenario,
                       ht_error *error);
