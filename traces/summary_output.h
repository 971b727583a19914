/* A trace's summary as text and as JSON. */
#pragma once

#include "base/memory.h"
#include "traces/summary.h"

#include <jansson.h>

void ht_trace_print(const ht_trace_summary *summary, FILE *stream);
json_t *ht_trace_describe(const ht_trace_summary *summary);
void ht_trace_list_oddities(const ht_trace_summary *summary, ht_texts *lines);
