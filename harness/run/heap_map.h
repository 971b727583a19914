/* A case's heap map: how full each stretch of its addresses was, at ticks spread over the run. */
#pragma once

#include <stdint.h>

/* One frame is of the tick that ends with the most live bytes, and the rest are evenly spaced. */
enum { HT_MAP_FRAMES = 81, HT_MAP_CELLS = 128, HT_NOT_HELD = 255 };

typedef struct ht_heap_map {
    uint64_t frame_count;
    uint64_t cell_count;
    uint64_t cell_bytes; /* cells lie in address order, with what was never used left out */
    uint64_t ticks[HT_MAP_FRAMES];
    uint8_t percents[HT_MAP_FRAMES][HT_MAP_CELLS]; /* live bytes over held bytes, or HT_NOT_HELD */
} ht_heap_map;
