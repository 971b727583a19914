/* Reads a trace of any format into a trace builder. The format is told from the content. */
#pragma once

#include "traces/trace_builder.h"

/* Errors name the file, and the line where there is one. */
bool ht_trace_read(const char *path, ht_trace_builder *trace, ht_error *error);

/* Whether a file is meant as a trace, sound or not. A pipe is not looked into. */
bool ht_is_trace(const char *path);

/* Call it first if the trace will be read twice, or after `ht_is_trace`: it may be a pipe. */
bool ht_trace_keep(const char *path, ht_error *error);
