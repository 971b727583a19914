/* Finds a program's own wrappers and containers, which allocate whatever their callers ask for. */
#pragma once

#include "traces/sites/code_map.h"

/* The functions that it adds to `found` become wrappers in the map, just as if the user had named
 * them. */
void ht_infer_wrappers(ht_code_map *map, const ht_trace_summary *summary, ht_texts *found);
