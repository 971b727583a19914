#pragma once

#include "harness/profile/sites/profile.h"
#include "harness/program/protocol/trial_job.h"

/* Gives each of these habits, which are arenas and pools, the lane of its place in the list. The
 * plan is to be freed. Paths that do not fit in it are left out, the least busy first. */
ht_trial_plan *ht_plan_lanes(const ht_profile *profile, const size_t *habits, size_t count);
