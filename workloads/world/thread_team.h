/* Real threads for a workload. Member 0 is the thread that calls these functions, and the others
 * sleep between phases. Their stacks are scratch memory. */
#pragma once

#include "workloads/world/world.h"

#include <pthread.h>
#include <semaphore.h>

enum { HT_TEAM_MOST_MEMBERS = 256 };

typedef struct ht_team ht_team;

typedef struct ht_team_member {
    _Alignas(64) sem_t wake;
    ht_team *team;
    pthread_t thread;
    void *stack;
    bool is_started;
    bool has_work;
    uint64_t busy_ns;
} ht_team_member;

/* Zero but for its first three fields, it is ready. */
struct ht_team {
    ht_world *world;
    void (*work)(void *context, size_t member);
    void *context;
    bool has_threads;
    sem_t done;
    size_t called_count;
    uint8_t called[HT_TEAM_MOST_MEMBERS];
    ht_team_member members[HT_TEAM_MOST_MEMBERS];
};

/* Calls a member to the next phase, and starts its thread if need be. Failing is the world's fault.
 */
bool ht_team_call(ht_team *team, size_t member);

/* Runs the work on all who were called, at once. The phase's time is that of the member who took
 * longest, so waking them is left out. */
void ht_team_run(ht_team *team, ht_phase phase);

/* Ends a member's thread, so that the allocator sees it exit. */
void ht_team_retire(ht_team *team, size_t member);
