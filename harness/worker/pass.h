/* One pass of one case: the scenario from its founding to its last tick. */
#ifndef HT_PASS_H
#define HT_PASS_H

#include "harness/worker/load.h"

/* Fills in the job's samples and result. `backends` follows the job's choices. */
void ht_run_pass(ht_job *job, const ht_loaded *backends);

#endif
