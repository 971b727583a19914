/* Sums up a case's timing passes, in its metrics and in its series. */
#pragma once

#include "harness/measure/round_group.h"

/* A case that failed is never ranked, so it keeps no times. */
bool ht_sum_up_case(const ht_round_group *group, const ht_group_case *measured, ht_error *error);
