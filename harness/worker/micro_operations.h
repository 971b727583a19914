/* The benchmarks' bodies, which run in a worker. */
#pragma once

#include "harness/worker/load_backend.h"

/* Answers requests until the job's socket closes. A failure ends it, and is left in the result.
 * The result's `pass_ns` changes with every batch, to show that the worker is not stuck. */
void ht_micro_serve(ht_job *job, const ht_loaded *loaded);
