/* Passes signals that heaptick receives on to a program in its process group, exactly once.
 *
 * The kernel does not say whether a signal went to one process or to its group. So an idle child,
 * the witness, sits in the group: a signal that reached it has reached the program too. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* All zeros is closed. */
typedef struct ht_signal_relay {
    bool is_open;
    sigset_t signals;
    sigset_t old_mask; /* for the program */
    pid_t witness;
    int socket;
} ht_signal_relay;

/* Blocks the signals until it is closed. Without `passes_on` it only waits for children. Returns
 * false, with errno set, on failure. */
bool ht_relay_open(ht_signal_relay *relay, bool passes_on);

/* Both return the number of a signal that asks heaptick to stop, or 0. The first waits that long
 * for any signal, or for a child to end; `program` may be 0 for none. */
int ht_relay_wait(const ht_signal_relay *relay, pid_t program, uint64_t ns);
int ht_relay_close(ht_signal_relay *relay);
