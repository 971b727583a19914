/* The tables that explain a finding. Each writes nothing if the run lacks its figures. */
#pragma once

#include "harness/report/pages/document.h"

/* Fails if a series cannot be read. */
bool ht_put_worst_ticks(ht_document *document, const ht_run *run, const ht_scenario_run *scenario,
                        ht_error *error);

void ht_put_hottest(ht_document *document, const ht_scenario_run *scenario);

/* A row for each backend and population, and a column for each operation. */
void ht_put_operations(ht_document *document, const ht_run *run);
