/* heaptick's end of the ring. */
#pragma once

#include "base/error.h"
#include "harness/program/protocol/ring.h"

typedef struct ht_ring_reader {
    ht_ring *ring;
    int ring_file;
    uint64_t read_count;
    uint64_t overdue_count; /* unpublished places before this one are given up */
    uint64_t stalled_count; /* how many could have been published when the wait began */
    uint64_t stalled_ns;
} ht_ring_reader;

/* Close the reader even if this fails. */
bool ht_ring_reader_open(ht_ring_reader *reader, ht_error *error);
void ht_ring_reader_close(ht_ring_reader *reader);

/* Takes the events that are ready, up to `most`, and returns how many. */
size_t ht_ring_read(ht_ring_reader *reader, ht_ring_event *events, size_t most);

/* Stops waiting for the places that are claimed by now, and returns their count. */
uint64_t ht_ring_stop_waiting(ht_ring_reader *reader);
