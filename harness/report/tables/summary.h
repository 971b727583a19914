/* The tables and notes that sum up a scenario, shared by the terminal and the reports. */
#pragma once

#include "base/formats/text_table.h"
#include "harness/store/run.h"

/* One row for each backend. */
ht_text_table ht_summary_table(const ht_scenario_run *scenario);

/* Sentences on the work: what was lost, and that all did the same. */
void ht_work_notes(const ht_scenario_run *scenario, ht_texts *notes);

/* Sets scenarios that have one case each, such as pinned designs, side by side. No rows unless the
 * run is made of several of those. */
ht_text_table ht_designs_table(const ht_run *run);

/* Whole-process times beside the in-process ones. No rows if the run has none. */
ht_text_table ht_hyperfine_table(const ht_scenario_run *scenario);

/* How to read the summary's columns, a sentence to a line. */
extern const char ht_summary_legend[];

void ht_summary_print(const ht_run *run, FILE *stream);

/* What to choose for each scenario, or who leads across a sweep. It ends the output. */
void ht_verdict_print(const ht_run *run, FILE *stream);

/* Where a program's time went, and its page faults. It has no rows for a model or a trace. */
ht_text_table ht_program_table(const ht_scenario_run *scenario);
