/* A process that outlives heaptick, even through kill -9, to kill what a user's command left.
 *
 * It knows them by a mark that every process inherits, whatever it does to its environment, group
 * or session: a random value for the limit on file locks, which Linux has not applied since 2.4. */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

/* All zeros is no guard, which is also what comes of a failure to start one. */
typedef struct ht_guard {
    pid_t id;
    int lifeline;
    struct rlimit old_limit;
} ht_guard;

/* Processes that are started from here on are marked. */
ht_guard ht_guard_start(void);

/* Kills those that are still alive. */
void ht_guard_finish(ht_guard *guard);
