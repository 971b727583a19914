/* Whether two runs measured the same thing in the same surroundings. */
#ifndef HT_LIKENESS_H
#define HT_LIKENESS_H

#include "base/memory.h"
#include "harness/store/run.h"

/* What differs around a case, as bits. */
enum { HT_OTHER_CODE = 1, HT_OTHER_MALLOC = 2, HT_OTHER_PAGES = 4 };

/* Both add a sentence to `notes` for each difference. */
unsigned ht_runs_differ(const ht_run *base, const ht_run *next, ht_texts *notes);
unsigned ht_cases_differ(const ht_case *base, const ht_case *next, ht_texts *notes);

/* Whether such differences would move this metric with no change to what is under test. */
bool ht_is_set_aside(unsigned differences, const ht_metric *metric, bool is_exact);

/* Whether a scenario's key bears on what is done, and not only on how it is shown or judged. */
bool ht_shapes_the_work(const char *key);

/* Names the settings that keep two scenarios from being compared, in a text to free; or returns
 * NULL. Those that do not stand in the way go to `notes`. */
char *ht_scenarios_differ(const ht_scenario_run *base, const ht_scenario_run *next,
                          ht_texts *notes);

/* Names the backend's options that differ, in a text to free; or returns NULL. */
char *ht_options_differ(const ht_case *base, const ht_case *next);

#endif
