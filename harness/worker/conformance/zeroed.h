/* Checks `allocate_zeroed` on memory that has been used before, since fresh pages hide a fault. */
#pragma once

#include "harness/worker/conformance/subject.h"

/* True for a backend that has no such call. */
bool ht_conform_zeroed(const ht_backend *backend, const ht_value *options, uint64_t seed,
                       ht_conformance *result);
