/* How many passes a scenario gets, and which cases take them. This works on the entries of run.json
 * alone, so it does not depend on what a pass is. */
#pragma once

#include "harness/run/run.h"

enum { HT_MOST_MEMORY_PASSES = 5, HT_MOST_ROUNDS = 208 };

/* `passes` holds the memory passes so far, each with its "metrics". `repeats` is 0 if not given. */
bool ht_needs_memory_pass(const json_t *entry, const json_t *passes, size_t repeats);

/* The default limit on a group's added rounds, from how long a pass takes and how many groups
 * share the run's time. */
uint64_t ht_default_extra_time(uint64_t pass_ns, size_t group_count);

/* Sets each of the entry's metrics that `passes` have to their median over the first `most`, or to
 * unknown if any is. */
void ht_take_medians(json_t *entry, const json_t *passes, size_t most);

/* How many rounds all the cases that are ok have run. A machine's speed drifts, so only times from
 * those rounds compare. */
size_t ht_count_shared_rounds(const json_t *cases);

/* Clears `is_racing` for each of `cases` whose passes can no longer change the choice, and counts
 * the rest. A case never comes back, so its nth pass is always that of round n. With
 * `keeps_every_case`, they all race until each is settled against the first. */
bool ht_drop_settled(json_t *scenario, json_t *cases, bool keeps_every_case, bool *is_racing,
                     size_t *racing_count, ht_error *error);
