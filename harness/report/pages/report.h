/* Draws a saved run: its charts, and the page that holds them. */
#pragma once

#include "harness/report/charts/chart_dir.h"

/* Writes report.html, report.md and charts/ in the run's folder. */
ht_report_outcome ht_report_write(const ht_run *run, unsigned formats, const ht_view *view,
                                  ht_error *error);
