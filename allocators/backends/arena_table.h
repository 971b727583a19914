/* For a caller that inlines the arena's calls, as a program would. `state` is that of the `arena`
 * backend's allocator, and starts with its ht_arena. */
#pragma once

#include "../arena.h"

/* `thread` is below 1,024. Such a caller must not also allocate through the backend. */
ht_arena_cursor *ht_arena_table_cursor(void *state, size_t thread);
