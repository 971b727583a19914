/* Turns a job's choice into a backend: a built-in, or a plug-in loaded into this worker. */
#pragma once

#include "harness/worker/protocol/job.h"

typedef struct ht_loaded {
    ht_backend backend; /* with any fields that an older plug-in lacks zeroed */
    ht_backend columns; /* of a plug-in that has them */
    ht_value options[HT_OPTIONS_MAX];
    uint64_t resident_bytes; /* that a plug-in took for itself as it was loaded */
} ht_loaded;

/* `choice` must outlive `loaded`. */
bool ht_load_backend(const ht_choice *choice, ht_loaded *loaded, ht_error *error);

void ht_describe_backend(const ht_backend *backend, ht_description *description);
