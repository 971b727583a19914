/* A scenario's [route] sections: which sites each takes, and what it does with their objects. */
#pragma once

#include "traces/import/route_file.h"
#include "workloads/workload.h"

/* Names the case that takes every route. */
#define HT_ALL_ROUTES "all"

/* What a scenario's routes found in its trace. All zeros for one that has none. */
typedef struct ht_routes {
    size_t count;
    size_t sections[HT_ROUTES_MAX];
    const ht_sites *sites;
    uint8_t *routes_of_stack; /* a bit for each route; to be freed */
    const ht_route_file *file;
} ht_routes;

/* Checks what it can before the trace is read, and counts the routes. */
bool ht_check_routes(const ht_settings *scenario, ht_routes *routes, ht_error *error);

/* `replay` has a working copy with stacks, and gets one with routes in its place. */
bool ht_plan_routes(const ht_settings *scenario, ht_routes *routes, ht_replay_plan *replay,
                    ht_error *error);

/* Whether a route leaves its objects with the backend under test. */
bool ht_route_keeps_backend(const ht_settings *scenario, size_t section);
