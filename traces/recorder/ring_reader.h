/* heaptick's end of the ring: turns a running program's raw events into a trace builder. */
#pragma once

#include "traces/address_map.h"
#include "traces/recorder/ring.h"

typedef struct ht_ring_reader {
    ht_ring *ring;
    int ring_file;
    uint64_t read_count;
    uint64_t tick_operations; /* a clock's tick starts after each so many; or 0 */
    uint64_t next_tick_operation;
    bool has_started;
    bool has_called_function;
    ht_trace_builder trace;
    ht_address_map heap;
    ht_address_map pools;
} ht_ring_reader;

/* Either period may be 0. Close the drain even if this fails. */
bool ht_ring_reader_open(ht_ring_reader *reader, uint64_t tick_ns, uint64_t tick_operations,
                         ht_error *error);
void ht_ring_reader_close(ht_ring_reader *reader);

static inline bool ht_ring_reader_is_empty(const ht_ring_reader *reader) {
    return reader->read_count == reader->ring->written_count;
}

/* Takes some of the waiting events. */
bool ht_ring_read_some(ht_ring_reader *reader, ht_error *error);
