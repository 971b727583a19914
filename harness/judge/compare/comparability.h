/* Whether two runs measured the same thing in the same surroundings. */
#pragma once

#include "base/memory.h"
#include "harness/run/run.h"

/* What differs around a case, as bits. */
enum { HT_OTHER_CODE = 1, HT_OTHER_MALLOC = 2, HT_OTHER_PAGES = 4 };

/* Both add a sentence to `notes` for each difference. */
unsigned ht_runs_differ(const ht_run *base, const ht_run *next, ht_texts *notes);
unsigned ht_cases_differ(const ht_case *base, const ht_case *next, ht_texts *notes);

/* Whether such differences would move this metric with no change to what is under test. */
bool ht_is_set_aside(unsigned differences, const ht_metric *metric, bool is_exact);

/* The first setting that keeps two scenarios from being compared, or NULL. */
const char *ht_differing_setting(const ht_scenario *base, const ht_scenario *next);

/* Names all such settings, in a text to free; or returns NULL. A setting that only one run has does
 * not stand in the way while the work is the same, and goes to `notes`. */
char *ht_scenarios_differ(const ht_scenario *base, const ht_scenario *next, ht_texts *notes);

/* Names the backend's options that differ, in a text to free; or returns NULL. An option that only
 * one run's backend has counts only if it was typed. */
char *ht_options_differ(const ht_case *base, const ht_case *next);
