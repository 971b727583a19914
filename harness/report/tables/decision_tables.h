/* A report's tables of a scenario's backends. The drawn ones come first. */
#pragma once

#include "base/formats/text_table.h"
#include "harness/run/run.h"

typedef struct ht_decision_tables {
    ht_text_table deciding; /* the figures that the verdict goes by */
    ht_text_table further;
} ht_decision_tables;

/* Fails if a series cannot be read. Free the tables even then. */
bool ht_decision_tables_make(ht_decision_tables *tables, const ht_run *run,
                             const ht_scenario *scenario, const ht_texts *drawn, ht_error *error);
