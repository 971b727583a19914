/* The timed passes of a group. In a round each case runs once, alone and in a fresh order. */
#pragma once

#include "harness/measure/round_group.h"

/* The steps of progress that each case takes. */
size_t ht_timing_steps(const ht_procedure *procedure);

/* Takes the rounds that are still due, hyperfine's and callgrind's included. */
bool ht_take_timing_rounds(ht_round_group *group, ht_error *error);
