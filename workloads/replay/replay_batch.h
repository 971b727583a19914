/* A stretch of a trace's operations, made ready outside the timers and then played in order.
 *
 * Births or deaths that come together go to the backend in one call. An object may be born and die
 * within the stretch, so each operation knows which later one needs its handle. */
#pragma once

#include "traces/format.h"
#include "workloads/world/world.h"

enum { HT_REPLAY_BATCH_LENGTH = HT_BATCH_MAX };

typedef struct ht_replay_batch_run {
    uint16_t kind;
    uint16_t count;
    bool is_probed; /* memory may fall after it */
} ht_replay_batch_run;

/* Zero but for its first two fields, it is empty. */
typedef struct ht_replay_batch {
    ht_world *world;
    ht_table *table;
    size_t count;
    size_t run_count;
    size_t peak_run; /* that raised the tick's peak of live bytes last, counted from 1 */
    bool has_no_room;
    uint64_t played_count;
    ht_list last_uses; /* by entry: the number of its latest operation, from 1 */
    ht_replay_batch_run runs[HT_REPLAY_BATCH_LENGTH];
    ht_handle handles[HT_REPLAY_BATCH_LENGTH + 1];
    size_t sizes[HT_REPLAY_BATCH_LENGTH];
    uint32_t old_sizes[HT_REPLAY_BATCH_LENGTH];
    uint64_t ids[HT_REPLAY_BATCH_LENGTH];
    uint16_t next_steps[HT_REPLAY_BATCH_LENGTH];
    uint32_t entries[HT_REPLAY_BATCH_LENGTH]; /* HT_NO_ENTRY for a death */
} ht_replay_batch;

/* Adds a birth, a death or a resize, and plays the script if that fills it. */
void ht_replay_batch_add(ht_replay_batch *batch, ht_record record);
void ht_replay_batch_play(ht_replay_batch *batch);
