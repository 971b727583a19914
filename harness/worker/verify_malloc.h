/* A preload that fails only warns, and the program then runs on the C library's malloc. So each
 * worker proves which malloc it has before it measures anything. */
#pragma once

#include "harness/worker/protocol/job.h"

/* Stores the real path of the library that serves malloc. */
bool ht_verify_malloc(const ht_heap_choice *wanted, char path[PATH_MAX], ht_error *error);

/* Fills in the family that was found, and says in `note` which options have no effect. It disturbs
 * the heap, so nothing may be measured afterwards. */
void ht_examine_heap(ht_heap_choice *heap, ht_error *note);
