/* What to change in a profiled program, and what each change would buy. It follows from the run
 * folder alone, and is already in words, so that the terminal and the pages cannot disagree. */
#pragma once

#include "harness/profile/advice/advice_items.h"
#include "harness/run/run.h"

/* For a scenario that is profiled. Fails if the profile cannot be read. Free the advice even then.
 */
bool ht_advice_make(ht_advice *advice, const ht_run *run, const ht_scenario *scenario,
                    ht_error *error);
void ht_advice_free(ht_advice *advice);

/* The busiest sites, and what can be seen without trying anything, such as growth and spikes. */
ht_texts ht_first_findings(const ht_profile *profile);

/* The changes that the trial found worth making, as shares of its own frames. */
ht_texts ht_trial_findings(const ht_profile *profile, const ht_recording_facts *recording);
