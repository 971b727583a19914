#pragma once

#include "traces/sites/code_map.h"

/* What a stack allocates for: "vector", "string", "list", "deque", "map", "set", "unordered_map",
 * "unordered_set", "shared_ptr", "new" or "malloc". `lines` are those inside the site, innermost
 * first. */
const char *ht_container_of(const ht_code_map *map, const size_t *lines, size_t count);
