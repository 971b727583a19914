/* The times by which cases are compared: those of their passes, without what the machine added. */
#pragma once

#include "base/statistics/steady_time.h"
#include "harness/measure/round_group.h"

/* Takes the time for which each tick was preempted out of the tick and its phases. */
void ht_remove_preemption(ht_series *pass);

/* The ticks that count towards a time metric. One that is no total becomes a single tick. */
ht_timed_pass ht_timed_pass_of(const ht_series *pass, const ht_metric *metric, size_t warmup);

/* Reads the timing passes of a case that is ok, over the frames that all of a program's passes had.
 * Free them even if this fails. */
bool ht_read_passes(const ht_round_group *group, const ht_group_case *measured, ht_series **passes,
                    size_t *count, ht_error *error);
void ht_free_passes(ht_series *passes, size_t count);

/* Sets `judged` in each timing pass of the group. Each depends on all the others. */
bool ht_judge_passes(ht_round_group *group, ht_error *error);
