/* A history as tables. `metrics` holds names from the table of metrics. */
#ifndef HT_CHANGES_H
#define HT_CHANGES_H

#include "harness/judge/chronicle.h"
#include "harness/report/grid.h"

ht_grid ht_steps_grid(const ht_chronicle *history, const ht_texts *metrics);

/* Changed methods, scenarios and machines, and cases that came, went or changed their status. */
ht_grid ht_events_grid(const ht_chronicle *history);

ht_grid ht_runs_grid(const ht_chronicle *history);

#endif
