/* A history as tables. `metrics` holds names from the table of metrics. */
#ifndef HT_HISTORY_TABLES_H
#define HT_HISTORY_TABLES_H

#include "base/formats/text_table.h"
#include "harness/analysis/run_history.h"

ht_grid ht_steps_grid(const ht_chronicle *history, const ht_texts *metrics);

/* Changed methods, scenarios and machines, and cases that came, went or changed their status. */
ht_grid ht_events_grid(const ht_chronicle *history);

ht_grid ht_runs_grid(const ht_chronicle *history);

#endif
