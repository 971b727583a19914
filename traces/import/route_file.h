/* A working copy whose births say where routes would send them.
 *
 * An object belongs to a route if it is allocated or ever resized at one of the route's sites,
 * because a program cannot hand one pointer to two allocators. */
#pragma once

#include "allocators/backends/size_class.h"
#include "traces/route_note.h"
#include "traces/sites/sites.h"

/* No table is aligned to more, so an object that asks for more takes no route. */
enum { HT_MOST_ROUTED_ALIGNMENT = 4096 };

typedef struct ht_route_figures {
    uint64_t objects; /* a chain of buffers counts once */
    uint64_t bytes;   /* at their largest */
    uint64_t outliving;
    uint64_t growth_steps;     /* reallocs, and replacements in a chain */
    uint64_t peak_frame_bytes; /* asked for in one frame, start-up aside */
    /* The rest are bounds, for sizing a table. */
    uint64_t min_size;
    uint64_t max_size;
    uint64_t max_alignment;
    size_t peak_objects;
    size_t class_peaks[HT_CLASS_COUNT];
    bool is_shared; /* between threads */
} ht_route_figures;

typedef struct ht_routed_site {
    uint8_t routes; /* that take any of its stacks */
    uint64_t objects;
    uint64_t outliving;
} ht_routed_site;

typedef struct ht_route_choice {
    const ht_sites *sites;
    const uint8_t *routes_of_stack; /* a bit for each route */
    uint8_t reserving_routes;       /* chains are sought only among their objects */
} ht_route_choice;

typedef struct ht_route_file {
    char path[64];
    ht_route_figures routes[HT_ROUTES_MAX];
    ht_routed_site *sites;
} ht_route_file;

/* `source` must have its stacks. The result lasts as long as this process, and asking again for the
 * same costs nothing. Returns NULL on failure. */
const ht_route_file *ht_route_file_make(const ht_replay_file *source, const ht_route_choice *choice,
                                        ht_error *error);
