/* Builds a heap map during a memory pass, from where the live objects really are.
 *
 * A backend that lists its extents is mapped by them, so that the picture holds still when a region
 * moves. Anything else is mapped by address, and counts as held while it is resident. */
#pragma once

#include "harness/run/heap_map.h"
#include "workloads/world/world.h"

typedef struct ht_heap_map_builder {
    size_t chunk_bytes; /* the finest that a cell can be */
    int page_map;
    uint64_t peak_tick;
    size_t frame_count;
    size_t spaced_count; /* the frames that fell due, which the peak's need not have */
    uint64_t ticks[HT_MAP_FRAMES];
    ht_list regions; /* each extent ever seen */
    ht_list
        addresses;   /* ht_keyed: each chunk outside any extent that has held an object, in order */
    ht_list records; /* what each frame found */
    ht_list spare;
    struct ht_heap_walk *walk; /* kept from one frame to the next */
} ht_heap_map_builder;

ht_heap_map_builder ht_heap_map_make(uint64_t peak_live_bytes, uint64_t peak_tick);

/* Takes a frame if one is due in this tick. */
void ht_heap_map_tick(ht_heap_map_builder *builder, const ht_world *world, uint64_t ticks);

void ht_heap_map_finish(ht_heap_map_builder *builder, ht_heap_map *map);
