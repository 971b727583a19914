/* Which backends a report puts forward, and which figure settled the choice among them. */
#pragma once

#include "base/memory.h"
#include "harness/judge/relation.h"

/* The case that a program has before any change: the one labelled malloc, or else the first. */
const ht_case *ht_baseline_case(const ht_scenario *scenario);

/* Adds the labels that `labels` lacks, of the chosen cases, their nearest undecided rivals, the
 * baseline, and any that failed. */
void ht_add_contenders(ht_texts *labels, const ht_scenario *scenario);

/* Adds the next fastest and the next smallest in turn, until there are `count` labels. */
void ht_add_runners_up(ht_texts *labels, const ht_scenario *scenario, size_t count);

/* The column whose course over the ticks explains the verdict, as when it breaks the budget. It is
 * HT_TICK if the totals of time and memory explain it. */
ht_column ht_deciding_column(const ht_scenario *scenario);
