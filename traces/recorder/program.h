/* Finds the program to record, and what can be known against it before it runs. */
#pragma once

#include "base/error.h"

/* Returns its path, to free; or NULL if it is missing, or can take no preloaded library. */
char *ht_recordable_path(const char *name, ht_error *error);
