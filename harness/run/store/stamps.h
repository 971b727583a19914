/* Tells whether the files of a program are still those that were measured. */
#pragma once

#include "base/formats/json.h"

/* Its size and the time of its last change, or null if there is no such file. */
json_t *ht_file_stamp(const char *path);

/* Adds the file to the owner's "files". One that is already gone cannot be followed. */
void ht_add_stamp(json_t *owner, const char *path);

/* One of the owner's "files" that is not as it was, or NULL. */
const char *ht_changed_file(const json_t *owner);
