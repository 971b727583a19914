/* The conformance suite: seeded random operations on any backend, judged against a plain model. */
#pragma once

#include "allocators/backend.h"
#include "harness/worker/protocol/conformance_result.h"

#include <stdbool.h>

/* `options` follows the backend's option table. Returns false at the first broken rule. */
bool ht_conform(const ht_backend *backend, const ht_value *options, uint64_t seed,
                ht_conformance *result);
