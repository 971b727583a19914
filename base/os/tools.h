/* The outside programs that heaptick can do without. */
#pragma once

#include "base/error.h"

typedef struct ht_tool {
    const char *name;
    const char *package;     /* Debian's */
    const char *requirement; /* what a version must have to serve */
    const char *trial[6];    /* arguments with which a fit version quickly ends well */
} ht_tool;

/* Returns its path, to free; or NULL if it is missing or fails its trial. */
char *ht_find_tool(const ht_tool *tool, ht_error *error);
bool ht_has_tool(const ht_tool *tool, ht_error *error);
