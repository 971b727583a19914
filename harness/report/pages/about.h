/* What a reader needs in order to trust a run and to repeat it. */
#pragma once

#include "harness/report/pages/document.h"

void ht_put_warnings(ht_document *document, const ht_run *run);

/* Writes nothing unless the scenario names its own machine, as in a merged run. */
void ht_put_machine(ht_document *document, const ht_scenario *scenario);

/* The command, the seeds and checksums, the machine and the build. */
void ht_put_about(ht_document *document, const ht_run *run, const char *heading);
