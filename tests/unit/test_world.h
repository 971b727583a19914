/* Runs a scenario's world inside a test. */
#ifndef HT_TEST_WORLD_H
#define HT_TEST_WORLD_H

#include "harness/plan/scenario.h"

typedef struct stage {
    ht_scenario *scenario;
    ht_world world;
    void *state;
} stage;

/* `text` is a scenario file's. `backend` names a built-in that may grow, or "model". */
stage *stage_open(const char *text, const char *backend);
void stage_close(stage *set);

/* Runs the workload's next tick, and returns its counts. */
ht_tick_counts stage_tick(stage *set);

/* Commits what the test has queued by itself. */
ht_tick_counts stage_commit(stage *set);

/* Resolves a handle through the backend. */
void *stage_object(const stage *set, size_t table, ht_handle handle);

#endif
