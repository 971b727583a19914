/* What to choose for a scenario, in words that can be read aloud. */
#pragma once

#include "base/memory.h"
#include "harness/judge/choice.h"

/* Adds one sentence on what to choose and why; then at most two, each with one alternative and its
 * price; and then the scenario's caveats. */
void ht_add_verdict(ht_texts *lines, const ht_scenario *scenario);

/* The same as one text, to free. */
char *ht_verdict_text(const ht_scenario *scenario);

ht_str96 ht_show_criterion(const ht_scenario *scenario, const ht_case *measured,
                           ht_criterion criterion);

/* "12% longer", or "3.0 MiB (40%) more memory". */
ht_str96 ht_show_excess(const ht_scenario *scenario, const ht_case *more, const ht_case *less,
                        ht_criterion criterion);
