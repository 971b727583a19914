/* Runs a scenario's world inside a test. */
#ifndef HT_TEST_WORLD_H
#define HT_TEST_WORLD_H

#include "harness/plan/scenario.h"

typedef struct test_world {
    ht_scenario_source *scenario;
    ht_world world;
    void *state;
} test_world;

/* `text` is a scenario file's. `backend` names a built-in that may grow, or "model". */
test_world *test_world_open(const char *text, const char *backend);
void test_world_close(test_world *set);

/* Runs the workload's next tick, and returns its counts. */
ht_tick_counts test_world_tick(test_world *set);

/* Commits what the test has queued by itself. */
ht_tick_counts test_world_commit(test_world *set);

/* Resolves a handle through the backend. */
void *test_world_object(const test_world *set, size_t table, ht_handle handle);

#endif
