/* The time of each pass, without the stalls of the machine. A stall hits another tick in each pass,
 * so a tick counts for no more than its least time in any pass, plus one median tick. */
#pragma once

#include "harness/store/run.h"

/* Returns a total over the timed ticks for each of the case's passes, to free; or NULL if a pass
 * cannot be read. */
double *ht_steady_totals(const ht_run *run, const ht_scenario_run *scenario,
                         const ht_case *measured, ht_error *error);
