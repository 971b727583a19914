/* Finds a program's own wrappers and containers, which allocate whatever their callers ask for. */
#pragma once

#include "harness/profile/sites/code_map.h"

/* All zeros is a range of no sizes. */
typedef struct ht_size_range {
    bool is_set;
    uint64_t min;
    uint64_t max;
} ht_size_range;

void ht_size_range_add(ht_size_range *range, uint64_t size);

/* `sizes` is by stack. `measure` counts frames, or is HT_BY_OPERATION. The functions that it adds
 * to `found` become wrappers in the map. */
void ht_infer_wrappers(ht_code_map *map, const ht_size_range *sizes, ht_trace_measure measure,
                       ht_texts *found);
