/* Counts the instructions of a case's timed phases, after the warm-up, under valgrind's callgrind.
 */
#pragma once

#include "harness/measure/executors/executor.h"

extern const ht_executor ht_callgrind_executor;

/* Gives a case its instructions and hottest functions, from a profile that was written without
 * compressed names. Cuts `text` into lines. */
void ht_callgrind_parse(char *text, ht_case *measured);

bool ht_has_callgrind(ht_error *error);
