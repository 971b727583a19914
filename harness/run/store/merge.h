/* Puts the shards of one plan together as the run that it would have been. */
#pragma once

#include "harness/run/run.h"

/* Checks that these are all the shards of one plan, each finished and whole. */
bool ht_merge_check(const ht_run *shards, size_t count, ht_error *error);

/* Copies them into `folder`. Close `merged` even if this fails. */
bool ht_merge(const ht_run *shards, size_t count, const char *folder, ht_run *merged,
              ht_error *error);
