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

/* How many of a case's passes give its times: the usual rounds, or all that every case ran. A
 * machine's speed drifts, so times from the long race of a few would not compare with the rest. */
size_t ht_count_summed_rounds(const ht_scenario *scenario);

/* What the rounds are to settle. */
typedef enum {
    HT_RACE_FOR_CHOICE,
    HT_RACE_AGAINST_FIRST, /* each case against the first */
    HT_RACE_OF_ROUTES      /* likewise, to a finer margin, and all stay until all are settled */
} ht_race;

/* Clears `is_racing` for each case whose passes can no longer change the answer, and counts the
 * rest. A case never comes back, so its nth pass is always that of round n. */
size_t ht_drop_settled(const ht_scenario *scenario, ht_race race, bool *is_racing);
