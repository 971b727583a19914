/* What the readers of other tools' files share for building call stacks. */
#pragma once

#include "traces/import/input_file.h"
#include "traces/trace_builder.h"

#include <jansson.h>

/* Numbers that are found again by a text. NULL is an empty table; free it with json_decref. */
uint32_t ht_number_find(const json_t *table, const char *key); /* or 0 */
uint32_t ht_number_keep(json_t **table, const char *key, uint32_t number);

/* Each adds its item to the trace, unless the table has it. An empty text gives 0. */
uint32_t ht_import_module(ht_trace_builder *trace, json_t **table, const char *path);
uint32_t ht_import_named_site(ht_trace_builder *trace, json_t **table, const char *name);

/* Names the addresses if the trace `wants_symbols`. These formats have no build ids, so a module
 * whose file is newer than the trace is taken to be another build. */
void ht_import_symbols(ht_trace_builder *trace, const ht_input_file *source);
