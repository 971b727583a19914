/* Chooses the backends for one scenario: those that its tables pin, and those under test. */
#ifndef HT_SCENARIO_PLAN_H
#define HT_SCENARIO_PLAN_H

#include "harness/plan/plan.h"

/* `planned` has its key and scenario. */
bool ht_choose_backends(ht_scenario_plan *planned, const ht_request *request, ht_texts *notes,
                        ht_error *error);
void ht_scenario_plan_free(ht_scenario_plan *planned);

#endif
