/* How many passes a scenario gets, and which cases take them. This works on the cases'
 * figures alone, so it does not depend on what a pass is. */
#pragma once

#include "harness/run/run.h"

enum { HT_MOST_MEMORY_PASSES = 5, HT_MOST_ROUNDS = 208 };

/* Going by its memory passes so far. `repeats` is 0 if it was not given. */
bool ht_needs_memory_pass(const ht_case *measured, size_t repeats);

/* The default limit on a group's added rounds, from how long a pass takes and how many groups
 * share the run's time. */
uint64_t ht_default_extra_time(uint64_t pass_ns, size_t group_count);

/* These set the case's times to their medians over its first `most` passes, and its sizes to those
 * over its memory passes. One that any pass lacks is unknown, and with no pass nothing changes. */
void ht_take_median_times(ht_case *measured, size_t most);
void ht_take_median_sizes(ht_case *measured);

/* How many rounds all the cases that are ok have run. A machine's speed drifts, so only times from
 * those rounds compare. */
size_t ht_count_shared_rounds(const ht_scenario *scenario);

/* Clears `is_racing` for each case whose passes can no longer change the choice, and counts the
 * rest. A case never comes back, so its nth pass is always that of round n. With
 * `keeps_every_case`, they all race until each is settled against the first. */
size_t ht_drop_settled(const ht_scenario *scenario, bool keeps_every_case, bool *is_racing);
