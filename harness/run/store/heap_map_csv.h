/* A case's heap map in the run folder. */
#pragma once

#include "harness/run/heap_map.h"
#include "harness/run/run.h"

/* Writes the map, and names it in the case. An empty map is left out. */
bool ht_case_write_heap_map(const ht_run *run, ht_case *measured, const ht_heap_map *map,
                            ht_error *error);

/* A case without one gives a map with no frames. */
bool ht_case_read_heap_map(const ht_run *run, const ht_case *measured, ht_heap_map *map,
                           ht_error *error);
