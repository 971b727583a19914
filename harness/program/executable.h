/* What can be known about a user's program before it runs, and how to preload a library into it. */
#pragma once

#include "base/error.h"

/* Whether a word of a command line names a program, and not a file of data. */
bool ht_is_program(const char *word);

/* Returns its absolute path, to free, or NULL. A relative path is taken from `folder` if that is
 * not NULL, and a bare name from PATH. */
char *ht_find_program(const char *name, const char *folder, ht_error *error);

/* Why a preloaded library cannot reach it, or NULL. A script has no obstacle of its own. */
const char *ht_preload_obstacle(const char *path);

/* Whether the executable itself defines malloc, which then comes before any preloaded one. */
bool ht_defines_malloc(const char *path);

/* Adds a library to a value for LD_PRELOAD, which may start as NULL. That variable splits at spaces
 * and colons, so such a path goes by a descriptor, which stays open. */
void ht_add_preload(char **list, const char *library);
