/* Chooses the backends for one scenario: those that its tables pin, and those under test. */
#ifndef HT_CHOOSE_BACKENDS_H
#define HT_CHOOSE_BACKENDS_H

#include "harness/plan/plan.h"

/* `lineup` has its key and scenario. */
bool ht_lineup_choose(ht_lineup *lineup, const ht_request *request, ht_texts *notes,
                      ht_error *error);
void ht_lineup_free(ht_lineup *lineup);

#endif
