/* The tables and notes that sum up a scenario, shared by the terminal and the reports. */
#pragma once

#include "base/formats/text_table.h"
#include "harness/judge/relation.h"

/* "1.25x", or "-". */
ht_str96 ht_show_ratio(double ratio);

/* Two cells: the case's time as a ratio to the base's, and its standing. */
void ht_add_time_ratio(ht_text_table *table, const ht_scenario *scenario, const ht_case *measured,
                       const ht_case *base);

void ht_add_metric(ht_text_table *table, const ht_case *measured, const ht_metric *metric);
void ht_add_criterion(ht_text_table *table, const ht_scenario *scenario, const ht_case *measured,
                      ht_criterion criterion);

/* Sentences on the cases that failed, and on the budget. */
void ht_note_troubles(const ht_run *run, const ht_scenario *scenario, ht_texts *notes);

/* Sentences on the work: what was lost, and that all did the same. */
void ht_work_notes(const ht_scenario *scenario, ht_texts *notes);

/* Sets scenarios that have one case each, such as pinned designs, side by side. No rows unless the
 * run is made of several of those. */
ht_text_table ht_designs_table(const ht_run *run);
const char *ht_designs_note(const ht_run *run);

/* Whole-process times beside the in-process ones. No rows if the run has none. */
ht_text_table ht_hyperfine_table(const ht_scenario *scenario);

/* Returns false if there is no such table. */
bool ht_designs_print(const ht_run *run, FILE *stream);

/* Every scenario's table and notes. */
void ht_summary_print(const ht_run *run, FILE *stream);

/* Where a program's time went, and its page faults. It has no rows for a model or a trace. */
ht_text_table ht_program_table(const ht_scenario *scenario);
