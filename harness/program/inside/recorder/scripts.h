/* Charges what a script allocates to its own lines. Each Lua state is given an allocator that
 * stands in front of the one that it came with. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

void ht_add_script_hooks(void);

/* Whether this thread is inside a Lua state's own allocator, so that what it maps is that heap. */
bool ht_is_in_script_heap(void);

/* For ht_mark_script. `names` holds the file and the function. */
void ht_note_script_mark(const char *const *names, size_t line);

void ht_scripts_end_frame(void);
