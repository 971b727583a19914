/* Passes signals that heaptick receives on to a program in its process group, exactly once.
 *
 * The kernel does not say whether a signal went to one process or to its group. So an idle child,
 * the witness, sits in the group: a signal that reached it has reached the program too. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct ht_signal_relay {
    sigset_t signals;
    sigset_t old_mask; /* for the program */
    pid_t witness;
    int socket;
} ht_signal_relay;

/* Blocks the signals, and leaves them so. Returns false, with errno set, on failure. */
bool ht_relay_open(ht_signal_relay *relay);
void ht_relay_close(ht_signal_relay *relay);

/* Waits that long for a signal, and returns its number or 0. `program` may be 0 for none. */
int ht_relay_wait(const ht_signal_relay *relay, pid_t program, uint64_t ns);
