/* A recorded program's end of the ring. None of this allocates, takes a lock or changes errno. */
#pragma once

#include "harness/program/inside/hooks/thunks.h"
#include "harness/program/protocol/ring.h"

/* Returns NULL if heaptick is not recording. */
ht_ring *ht_ring_open(void);

/* Starts to put events, as the process of that number. A forked child puts none until it has. */
void ht_ring_join(unsigned process);
bool ht_ring_is_joined(void);
void ht_ring_quit(void);

/* Events from all threads are put in one order. A death must be put before it happens and a birth
 * after; otherwise an address would seem to be live twice. */
void ht_ring_put(ht_event_kind kind, unsigned traits, uint64_t first, uint64_t second,
                 uint64_t third);

/* Adds bytes to the next event of this thread that takes any. */
void ht_ring_attach(const void *bytes, size_t count);
void ht_ring_attach_text(const char *text);

/* Whatever this thread does afterwards, as the C library tidies up, counts as the main thread's. */
void ht_ring_end_thread(void);

/* Puts an event whose first value is a ticket, and returns once heaptick has dealt with it. */
void ht_ring_put_and_wait(ht_event_kind kind, uint64_t second, uint64_t third);
