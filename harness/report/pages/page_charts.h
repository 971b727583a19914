/* The charts in a document, and the switches that choose their backends. */
#pragma once

#include "harness/report/pages/document.h"

/* A switch for each backend of `scenario`, or of the whole run if that is NULL. Those in `shown`
 * start switched on; all do if it is NULL. The switches rule the part "view" that holds them. */
void ht_put_switches(ht_document *document, const ht_run *run, const ht_scenario *scenario,
                     const ht_texts *shown);

void ht_put_lead_chart(ht_document *document, const ht_scenario *scenario);

/* Of the scenario's other charts, those of the kinds from `first` to `last`. */
bool ht_has_charts(const ht_document *document, const ht_scenario *scenario, ht_figure_kind first,
                   ht_figure_kind last);
void ht_put_charts(ht_document *document, const ht_scenario *scenario, ht_figure_kind first,
                   ht_figure_kind last);
