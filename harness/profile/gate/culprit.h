/* The site to blame for a broken budget. */
#pragma once

#include "harness/judge/budget.h"

/* As `ht_judge_budget`, and names the site where the scenario has a profile. */
bool ht_judge_budget_by_site(const ht_run *run, const ht_scenario *scenario,
                             const ht_case *measured, ht_budget_verdict *verdict, ht_error *error);
