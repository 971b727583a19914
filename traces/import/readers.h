/* One reader for each format. Their errors name the cause alone. */
#ifndef HT_READERS_H
#define HT_READERS_H

#include "traces/import/input_file.h"
#include "traces/trace_builder.h"

bool ht_read_native(ht_input_file *source, ht_trace_builder *trace, ht_error *error);
bool ht_read_mtrace(ht_input_file *source, ht_trace_builder *trace, ht_error *error);
bool ht_read_heaptrack(ht_input_file *source, ht_trace_builder *trace, ht_error *error);
bool ht_read_lifetimes(ht_input_file *source, ht_trace_builder *trace, ht_error *error);
bool ht_read_events(ht_input_file *source, ht_trace_builder *trace, ht_error *error);

/* For a program's own log: hands over each whole line that is not blank, trimmed, and counts an end
 * that is cut short. */
bool ht_read_log(ht_input_file *source, ht_trace_builder *trace,
                 bool (*take)(void *reader, char *line, ht_error *error), void *reader,
                 ht_error *error);

/* Reads a whole word of hexadecimal digits, with or without "0x". */
bool ht_hex_parse(const char *word, uint64_t *value);

#endif
