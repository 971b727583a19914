/* The memory passes of a group. They are not timed, so several run at once. */
#pragma once

#include "harness/measure/round_group.h"

/* Takes them for each case that has none yet. */
bool ht_take_memory_passes(ht_round_group *group, ht_error *error);
