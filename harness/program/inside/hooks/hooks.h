/* Puts hooks in front of named functions, however the program reaches them: as imports, in modules
 * that it opens later, through dlsym, or through a graphics API's ProcAddr call.
 *
 * Imports are redirected where they are, and nothing is exported. A program that looks for a
 * function to learn whether a library is there therefore gets the true answer. */
#pragma once

#include "harness/program/inside/hooks/thunks.h"

/* Add every table before installing. */
void ht_hooks_add(const ht_hook *table);

/* For functions that the library exports as well. Only modules that were opened with RTLD_DEEPBIND
 * get past those, so only they are hooked. */
void ht_hooks_add_deep(const ht_hook *table);

void ht_hooks_install(void);
