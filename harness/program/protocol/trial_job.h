/* What a trial changes in a program. It is part of the monitor's job.
 *
 * A lane is one change: some sites, and the arena or a pool for them. A tree of return addresses,
 * from the innermost outwards, says which lanes would take a call, and each frame says which lanes
 * are open. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { HT_MOST_LANES = 15, HT_MOST_TRIAL_MODULES = 64, HT_MOST_TRIAL_NODES = 8192 };

/* A bit for each lane. */
typedef uint16_t ht_lane_set;

/* In place of a frame's open lanes: no call is even matched, which shows what matching costs. */
enum { HT_NO_MATCHING = 1 << HT_MOST_LANES };

typedef struct ht_trial_module {
    uint64_t device;
    uint64_t inode;
} ht_trial_module;

/* Node 0 is the root, and stands for no address. */
typedef struct ht_trial_node {
    uint64_t offset; /* of the return address, in its module */
    uint16_t module;
    uint16_t parent;
    ht_lane_set lanes; /* if there are any, the stack is followed no further */
} ht_trial_node;

typedef struct ht_trial_plan {
    size_t lane_count;                /* 0 if there is no trial */
    size_t pool_sizes[HT_MOST_LANES]; /* 0 for the arena */
    size_t module_count;
    ht_trial_module modules[HT_MOST_TRIAL_MODULES];
    size_t node_count;
    ht_trial_node nodes[HT_MOST_TRIAL_NODES];
} ht_trial_plan;

typedef struct ht_trial_tally {
    uint64_t matched_calls[HT_MOST_TRIAL_NODES]; /* threads may lose some of each other's counts */
    uint64_t arena_bytes;                        /* the most that it has used */
    bool is_shared[HT_MOST_LANES]; /* a second thread came to the pool, which then closed */
} ht_trial_tally;
