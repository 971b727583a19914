/* heaptick's end of the ring: turns a running program's raw events into a flow. */
#ifndef HT_RING_READER_H
#define HT_RING_READER_H

#include "traces/address_map.h"
#include "traces/recorder/ring.h"

typedef struct ht_drain {
    ht_ring *ring;
    int ring_file;
    uint64_t read_count;
    uint64_t tick_operations; /* a clock's tick starts after each so many; or 0 */
    uint64_t next_tick_operation;
    bool has_started;
    ht_flow flow;
    ht_addresses heap;
    ht_addresses pools;
} ht_drain;

/* Either period may be 0. Close the drain even if this fails. */
bool ht_drain_open(ht_drain *drain, uint64_t tick_ns, uint64_t tick_operations, ht_error *error);
void ht_drain_close(ht_drain *drain);

static inline bool ht_drain_is_dry(const ht_drain *drain) {
    return drain->read_count == drain->ring->written_count;
}

/* Takes some of the waiting events. */
bool ht_drain_some(ht_drain *drain, ht_error *error);

#endif
