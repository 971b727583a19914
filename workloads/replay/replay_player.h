/* The timed half of a replay: each thread plays its own list of steps, which were made ready
 * outside the timers. A step carries its object's handle, or gets it from the step before on that
 * object. So a thread waits only where that step is another thread's. */
#pragma once

#include "workloads/replay/replay_step.h"

/* The player starts as zeros. */
void ht_replay_player_open(ht_replay_player *player, ht_world *world);
void ht_replay_play(void *context, size_t number);
