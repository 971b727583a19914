/* The stage that tries a backend's `columns`, if it has them. */
#pragma once

#include "harness/worker/conformance/subject.h"

bool ht_conform_columns(const ht_backend *backend, const ht_value *options, uint64_t seed,
                        ht_conformance *result);
