/* The tables that explain a finding. Each writes nothing if the run lacks its figures. */
#pragma once

#include "harness/report/pages/document.h"

void ht_put_hottest(ht_document *document, const ht_scenario *scenario);

/* A row for each backend and population, and a column for each operation. */
void ht_put_operations(ht_document *document, const ht_run *run);
