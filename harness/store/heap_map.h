/* A case's heap map: how full each stretch of its addresses was, at ticks spread over the run. */
#ifndef HT_HEAP_MAP_H
#define HT_HEAP_MAP_H

#include "harness/store/run.h"

enum { HT_MAP_FRAMES = 80, HT_MAP_CELLS = 128, HT_NOT_HELD = 255 };

/* It holds no pointers, so a worker can fill it in. */
typedef struct ht_heap_map {
    uint64_t frame_count;
    uint64_t cell_count;
    uint64_t cell_bytes; /* cells lie in address order, with what was never used left out */
    uint64_t ticks[HT_MAP_FRAMES];
    uint8_t percents[HT_MAP_FRAMES][HT_MAP_CELLS]; /* live bytes over held bytes, or HT_NOT_HELD */
} ht_heap_map;

/* Writes the map, and names it in a case's entry of run.json. An empty map is left out. */
bool ht_case_write_heap_map(const ht_run *run, json_t *entry, const ht_heap_map *map,
                            ht_error *error);

/* A case without one gives a map with no frames. */
bool ht_case_read_heap_map(const ht_run *run, const ht_case *measured, ht_heap_map *map,
                           ht_error *error);

#endif
