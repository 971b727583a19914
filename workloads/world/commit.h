/* The end of a tick: the deaths in id order, the births in id order, the deaths of those that last
 * only this tick, and maintenance. Each table's `on_full` policy is applied here, so that a policy
 * means the same on every backend. */
#pragma once

#include "workloads/world/world.h"

/* Returns false once the world has a fault. */
bool ht_world_commit(ht_world *world);
