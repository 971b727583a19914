/* Turns a stretch of a trace's records into each thread's steps, keeps the books on its objects,
 * and has the steps played when the stretch is full. */
#pragma once

#include "workloads/replay/replay_player.h"
#include "workloads/world/thread_team.h"

typedef struct ht_replay_batch {
    ht_replay_player player;
    ht_team team;
    size_t thread;      /* whose records come now */
    unsigned traits;    /* of the next birth or resize */
    ht_route_note note; /* of the next birth */
    ht_list placements; /* by entry, where the player has routes */
    size_t
        replaced_count; /* buffers that are on the books with no storage; no tick ends with any */
    size_t step_count;
    uint64_t step_bytes;                       /* that those are born with, free or touch */
    uint32_t number;                           /* of this batch, from 1 */
    ht_list last_uses;                         /* by entry */
    ht_list entries[HT_TRACE_MOST_THREADS];    /* by step; HT_NO_ENTRY for a death */
    size_t run_lengths[HT_TRACE_MOST_THREADS]; /* the latest steps that are of one kind */
    size_t peak_thread;
    size_t peak_step; /* that raised the tick's peak of live bytes last, counted from 1 */
} ht_replay_batch;

/* The batch starts as zeros. */
void ht_replay_batch_open(ht_replay_batch *batch, ht_world *world);

/* Takes any record but a tick's. */
void ht_replay_batch_add(ht_replay_batch *batch, const ht_record *record);
void ht_replay_batch_play(ht_replay_batch *batch);

/* Call it at the end of each of the trace's own frames, which a tick may merge. */
void ht_replay_batch_end_frame(ht_replay_batch *batch);
