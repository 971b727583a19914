/* The recorded program's end of the ring. None of this allocates, or changes errno. */
#pragma once

#include "traces/recorder/hooks/thunks.h"
#include "traces/recorder/ring.h"

#include <stdbool.h>

/* Starts recording, if this is the process that heaptick started. */
void ht_ring_open(void);

/* Starts to note frames. The loader must have finished with the program's libraries. */
void ht_ring_watch_frames(void);

/* Tells heaptick whether the program's calls arrive here. Returns false if nothing is recorded. */
bool ht_ring_report(ht_recorder_state state);

/* Returns false if the call is not to be recorded: there is no recording, or this thread is already
 * inside one that is. Otherwise `ht_ring_leave` must follow. */
bool ht_ring_enter(void);
void ht_ring_leave(void);

/* Events from all threads are put in one order. A death must be put before it happens and a birth
 * after, and a resize needs the lock throughout; otherwise an address would seem to be live twice.
 */
void ht_ring_lock(void);
void ht_ring_put_and_unlock(ht_event_kind kind, const void *address, size_t size,
                            uintptr_t old_address);
