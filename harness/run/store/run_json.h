/* run.json, which holds an ht_run. */
#pragma once

#include "harness/run/store/fields.h"

/* `path` is the folder, or its run.json. A failure leaves nothing to close. */
bool ht_run_open(ht_run *run, const char *path, ht_error *error);
bool ht_run_save(const ht_run *run, ht_error *error);
