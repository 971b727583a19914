/* Tells a script's garbage from what it keeps, though both are live until the collector comes.
 *
 * A collection shows as a long run of frees that takes objects which are younger than the last one.
 * An object counts as held from its birth to the last collection that it outlived. Garbage outlives
 * none, so the collector's sawtooth is not in that series, which is known up to the last collection
 * that has surely ended. A collector that marks step by step lets some garbage float through one
 * collection, so it takes two to prove that an object was in use. */
#pragma once

#include "base/statistics/growth.h"
#include "harness/profile/sites/profile.h"

typedef struct ht_moment {
    uint64_t operation;
    size_t tick;
} ht_moment;

/* All zeros has seen none. */
typedef struct ht_collections {
    ht_moment latest;  /* its start; it may still be sweeping */
    ht_moment ended;   /* the start of the last that is over */
    ht_moment earlier; /* and of the one before that */
    ht_moment run;     /* of frees, with no allocation between them */
    size_t run_length;
    size_t young_count; /* in that run */
    size_t quiet_births;
} ht_collections;

/* The changes in what a site holds, by stretch of play. */
typedef struct ht_survivor_log {
    double changes[HT_GROWTH_BINS + 1];
    double unproven[HT_GROWTH_BINS + 1]; /* born, and still live after one collection */
    double proven_bytes;
    double floating_bytes;
} ht_survivor_log;

void ht_collections_note_birth(ht_collections *seen);

/* Returns until when the object is known to have been in use. */
ht_moment ht_collections_note_death(ht_collections *seen, uint64_t born_operation, ht_moment now);

/* Takes an object that has outlived a collection, and makes the log if it is NULL. `last_tick` is
 * SIZE_MAX for one that is live as play ends. */
void ht_survivor_log_add(ht_survivor_log **log, const ht_collections *seen,
                         const ht_profile *profile, ht_moment born, size_t last_tick,
                         uint64_t bytes);

/* Of the objects that it has taken, without the garbage among them. `log` may be NULL. */
uint64_t ht_kept_bytes(const ht_survivor_log *log);

/* `plain` is the growth of the site's live bytes, garbage and all. `log` may be NULL. `has_garbage`
 * says that collections have freed much of what it made, and kept little. */
ht_growth ht_growth_of_survivors(const ht_survivor_log *log, const ht_collections *seen,
                                 const ht_profile *profile, ht_growth plain, bool has_garbage);
