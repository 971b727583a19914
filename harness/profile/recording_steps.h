/* The recording behind a profile. The program runs a second time, to learn whether it repeats and
 * whether its first run was a typical one. What comes of that is the run's `recording`. */
#pragma once

#include "base/formats/progress.h"
#include "harness/plan/scenario.h"
#include "harness/program/recording/recording.h"
#include "harness/run/run.h"

#define HT_OUTPUT_LOG "output.log"

/* `wanted` has the trace's path and the choice of ticks. With `is_once` the program keeps the
 * terminal, and is not run again. Steps that the run already holds are not taken again. */
bool ht_record_for_profile(ht_run *run, const ht_scenario_source *subject,
                           const ht_recording *wanted, bool is_once, ht_progress *progress,
                           ht_error *error);

/* Follows that. It may put a later run's trace in the first one's place, and then sets
 * `is_replaced`. */
bool ht_check_recording(ht_run *run, const ht_scenario_source *subject, const ht_recording *wanted,
                        ht_progress *progress, bool *is_replaced, ht_error *error);

/* Whether it crashed, hung, or ended with another code than the user gave. Some games end a
 * benchmark with an error code, so without one from the user it is believed, though no gate passes
 * on it. */
bool ht_has_failed(ht_program_end end, const ht_scenario_source *subject);
