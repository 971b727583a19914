/* Tries a claim of HT_THREAD_SAFE on real threads, which free each other's objects and end. */
#pragma once

#include "harness/worker/conformance/subject.h"

/* True for a backend that makes no such claim. */
bool ht_conform_threads(const ht_backend *backend, const ht_value *options, uint64_t seed,
                        ht_conformance *result);
