/* One trial: a list of steps applied to a fresh table and to the model, with an audit after each.
 */
#pragma once

#include "harness/worker/conformance/trial_model.h"

typedef enum {
    HT_STEP_SPAWN,
    HT_STEP_KILL,
    HT_STEP_KILL_CARELESSLY, /* with zero, stale and repeated handles among the live ones */
    HT_STEP_RESIZE,
    HT_STEP_BUILD,
    HT_STEP_MAINTAIN,
    HT_STEP_CLEAR,
    HT_STEP_RECYCLE /* spawn one and kill it, `count` times */
} ht_step_kind;

/* A step draws its sizes and victims from its own seed, so any sublist of steps is a valid trial.
 */
typedef struct ht_trial_step {
    ht_step_kind kind;
    size_t count;
    uint64_t seed;
} ht_trial_step;

/* One ht_trial serves for many runs. Its memory is scratch, apart from the heap under test. */
void ht_trial_create(ht_trial *trial, const ht_backend *backend, const ht_value *options,
                     char *steps_text);
void ht_trial_destroy(ht_trial *trial);

/* Uses `setting`. On failure `rule` and `steps_text` say what happened in the first `steps_taken`.
 */
bool ht_trial_run(ht_trial *trial, const ht_trial_step *steps, size_t count);
