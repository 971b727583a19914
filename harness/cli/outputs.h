/* No output may take the place of what a user gave, under any name or link. */
#pragma once

#include "base/memory.h"

/* Fails if `path` is one of `inputs`, a file of a run folder among them, standard input, or any
 * program. Unless the output `is_trace` itself, it may not replace a trace or a run either. A NULL
 * path passes. */
bool ht_check_output(const char *flag, const char *path, const ht_texts *inputs, bool is_trace,
                     ht_error *error);

/* Adds every word of a command that could name a file, also inside an option or a shell's script.
 */
void ht_add_command_files(ht_texts *inputs, const ht_texts *command);

/* Whether two outputs would be one file, though it need not exist yet. */
bool ht_are_same_output(const char *path, const char *other);
