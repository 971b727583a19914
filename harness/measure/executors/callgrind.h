/* Counts the instructions of a case's timed phases, after the warm-up, under valgrind's callgrind.
 */
#pragma once

#include "harness/measure/executors/pass_runner.h"

/* Stores the count and the hottest functions as run.json has them; or NULL if the case failed, and
 * its job then says why. */
bool ht_callgrind_count(ht_pass_runner *runner, size_t backend, json_t **profile, ht_error *error);

/* Reads a profile that was written without compressed names. Cuts `text` into lines. */
json_t *ht_callgrind_parse(char *text);

bool ht_has_callgrind(ht_error *error);
