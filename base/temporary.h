/* Files that leave nothing behind. None of this allocates, so a worker may use it. */
#pragma once

#include "base/text.h"

#include <stddef.h>

/* TMPDIR, or else /tmp. */
const char *ht_temporary_folder(void);

/* Opens a new file there, which has no name. Returns -1, with errno set, on failure. */
int ht_temporary_file(void);

/* Whether it lacks the room, or the quota, for a small file. */
bool ht_is_temporary_folder_full(void);

/* The path by which other processes can open one of this process's files, while it lives. */
ht_str96 ht_descriptor_path(int file);

/* Zeroed memory that another process can map through `*file`. Returns NULL, with errno set, on
 * failure; the file is the caller's to close even then, unless it is -1. */
void *ht_shared_memory(const char *name, size_t bytes, int *file);

/* The other process's side: `number` is the file's, as text. The memory must start with a uint64_t
 * that holds `layout_bytes`, which catches a program from another build. Returns NULL otherwise. */
void *ht_inherited_memory(const char *number, size_t layout_bytes);

/* The same by a path from `ht_descriptor_path`, which may be NULL. A process may outlive the one
 * that shared the memory, and the path then names something else, so the name must match too. */
void *ht_named_memory(const char *path, const char *name, size_t least_bytes);
