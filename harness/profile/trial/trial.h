/* Tries arenas and pools in the user's running program. */
#pragma once

#include "base/formats/progress.h"
#include "harness/measure/executors/program_pass.h"
#include "harness/profile/sites/profile.h"
#include "harness/run/facts.h"

typedef struct ht_trial {
    const ht_profile *profile; /* with its paths */
    const ht_program_runner *runner;
    size_t backend;
    size_t repeats; /* the runs to take; 0 for as many as time allows */
    ht_progress *progress;
} ht_trial;

/* Whether the profile has anything that a trial could try. */
bool ht_has_trial_habits(const ht_profile *profile);

/* Tries each leading habit by itself, and adds to the facts the trials that gave an answer. A note
 * says why any other did not. Fails only if the program cannot be started, or on an interruption.
 */
bool ht_try_habits(const ht_trial *trial, ht_recording_facts *facts, ht_error *error);

/* The same for these habits all at once, whose result is the facts' plan. */
bool ht_try_plan(const ht_trial *trial, const size_t *habits, size_t count,
                 ht_recording_facts *facts, ht_error *error);
