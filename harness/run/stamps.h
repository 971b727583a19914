/* Tells whether the files of a program are still those that were measured. */
#pragma once

#include "base/pairs.h"

/* Its size and the time of its last change, or "" if there is no such file. `path` may be NULL. */
ht_str96 ht_file_stamp(const char *path);

/* One that is already gone cannot be followed, and is not added. */
void ht_add_stamp(ht_pairs *files, const char *path);

/* The path of one that is not as it was, or NULL. */
const char *ht_changed_file(const ht_pairs *files);
