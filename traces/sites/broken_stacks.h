/* Finds the stacks that could not be unwound, because their code has no unwind tables. */
#pragma once

#include "traces/call_stacks.h"

/* Marks each that passes through such code and does not reach its thread's start, as it would with
 * frame pointers. `most_depth` is where the recorder cuts a stack. */
void ht_find_broken_stacks(ht_call_stacks *stacks, ht_record_writer *writer, size_t most_depth);
