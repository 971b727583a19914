/* Everything that a command leaves running, even what has left its process group or lost its
 * parent. */
#pragma once

#include "base/os/guard.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

typedef struct ht_descendants {
    pid_t *strangers; /* children that this process had before, as when a shell became it */
    size_t stranger_count;
    ht_guard guard;
} ht_descendants;

/* Call it before starting the command. From then on orphans become this process's children. With
 * `owns_them`, they are all killed on release, or if this process dies first. */
ht_descendants ht_descendants_adopt(bool owns_them);
void ht_descendants_release(ht_descendants *descendants);

/* Signals those that are children by now, and returns how many they are. Signal 0 only counts. */
size_t ht_descendants_signal(const ht_descendants *descendants, int signal_number);
