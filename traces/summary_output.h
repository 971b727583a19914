/* A trace's summary as text and as JSON, and what a reader must know of its replay. */
#ifndef HT_TRACE_SUMMARY_TABLES_H
#define HT_TRACE_SUMMARY_TABLES_H

#include "base/memory.h"
#include "workloads/world/workload_plan.h"

#include <jansson.h>

void ht_trace_print(const ht_trace_summary *summary, FILE *stream);
json_t *ht_trace_describe(const ht_trace_summary *summary);
void ht_trace_list_oddities(const ht_trace_summary *summary, ht_texts *lines);

/* Sentences for the report: how the ticks were made, what was left out, and what cannot be shown.
 */
void ht_replay_notes(const ht_workload_plan *workload_plan, ht_texts *notes);

#endif
