/* Each check is false at the first broken rule, which it names in the trial. */
#pragma once

#include "harness/worker/conformance/trial_model.h"

/* Compares the whole table with the model. */
bool ht_trial_audit(ht_trial *trial);

/* For a backend with `account_heap`, which may be slow. */
bool ht_trial_audit_heap(ht_trial *trial);

/* Checks a live object's address, and its first `bytes`. */
bool ht_trial_inspect(ht_trial *trial, size_t number, const void *object, size_t bytes);
