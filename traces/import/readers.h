/* One reader for each format. Their errors name the cause alone. */
#pragma once

#include "traces/import/input_file.h"
#include "traces/trace_builder.h"

bool ht_read_native(ht_input_file *source, ht_trace_builder *trace, ht_error *error);
bool ht_read_mtrace(ht_input_file *source, ht_trace_builder *trace, ht_error *error);
bool ht_read_heaptrack(ht_input_file *source, ht_trace_builder *trace, ht_error *error);
bool ht_read_lifetimes(ht_input_file *source, ht_trace_builder *trace, ht_error *error);
bool ht_read_events(ht_input_file *source, ht_trace_builder *trace, ht_error *error);
