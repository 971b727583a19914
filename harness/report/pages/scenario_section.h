/* What a report says of one scenario: the decision, and then the details in folds. */
#pragma once

#include "harness/report/pages/document.h"

/* All but the verdict itself. `drawn` are the backends that gnuplot drew, and `grounds` are the
 * verdict's. Fails if a file of the run cannot be read. */
bool ht_put_scenario(ht_document *document, const ht_run *run, const ht_scenario *scenario,
                     const ht_texts *drawn, const ht_texts *grounds, ht_error *error);

/* What each of the scenario's backends is. */
void ht_put_backends(ht_document *document, const ht_run *run, const ht_scenario *scenario);

/* The table of broken limits, if there are any. */
bool ht_put_breaches(ht_document *document, const ht_run *run, const ht_scenario *scenario,
                     ht_error *error);
