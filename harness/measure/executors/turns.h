/* A timing round whose workers are all alive together, and run in turns of a few milliseconds. A
 * machine's speed drifts over tenths of a second, so whole passes differ by more than a route
 * saves. In turns, every case meets the same drift. */
#pragma once

#include "harness/measure/executors/pass_runner.h"

typedef bool (*ht_pass_sink)(void *context, size_t backend, const ht_job *job, ht_error *error);

/* Gives `sink` each backend's judged timing pass. The failures are those of `ht_worker_run`. */
bool ht_take_turns(const ht_pass_runner *runner, const size_t *backends, size_t count,
                   ht_pass_sink sink, void *context, ht_error *error);
