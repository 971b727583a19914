/* A history as tables. `metrics` holds names from the table of metrics. */
#pragma once

#include "base/formats/text_table.h"
#include "harness/judge/compare/run_history.h"

ht_text_table ht_steps_table(const ht_run_history *history, const ht_texts *metrics);

/* Changed methods, scenarios and machines, and cases that came, went or changed their status. */
ht_text_table ht_events_table(const ht_run_history *history);

ht_text_table ht_runs_table(const ht_run_history *history);
