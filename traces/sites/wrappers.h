/* Tells the code that decides to allocate from the code that only passes the request on. */
#pragma once

#include "traces/call_stacks.h"

/* From the least to the most fit to name a site. */
typedef enum { HT_ALLOCATOR, HT_WRAPPER, HT_CALLER } ht_frame_role;

/* `patterns` are the user's wrappers, with the shell's wildcards. Each may match the function, with
 * or without its template arguments and outer scopes, or the name of a shared library. */
bool ht_is_named_wrapper(const char *function, const char *module_path, const ht_texts *patterns);

/* Goes by the lists of known allocators and wrappers, and by `patterns`. */
ht_frame_role ht_frame_role_of(const char *function, const char *file, const char *module_path,
                               const ht_texts *patterns);
