/* Draws a history: a chart for each scenario and metric, and the page that holds them. */
#pragma once

#include "harness/judge/compare/run_history.h"
#include "harness/report/pages/report.h"

/* Writes history.html and charts/ in `folder`. `metrics` holds names from the table of metrics. */
ht_report_outcome ht_history_page_write(const ht_run_history *history, const ht_texts *metrics,
                                        const char *folder, ht_error *error);
