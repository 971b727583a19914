/* Looks for a backend that never reuses what is freed, under steady churn of a small live set. */
#pragma once

#include "harness/worker/conformance/subject.h"

/* Fills in `result->reuse`. It may use up an allocator's room, so it comes last. `most_bytes` is
 * the worker's limit, which it stays well under; 0 for none. */
void ht_measure_reuse(const ht_backend *backend, const ht_value *options, uint64_t most_bytes,
                      ht_conformance *result);
