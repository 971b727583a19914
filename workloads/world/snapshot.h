/* Snapshots of a full table, kept in a nameless file under TMPDIR. Their time goes to `io_ns`. */
#pragma once

#include "workloads/world/world.h"

/* Adds every live object to the file, in the order of `entries`. */
bool ht_snapshot_write(ht_world *world, ht_table *table, const uint32_t *entries);

/* Reads the nth object ever archived, from a table whose objects are all one size. */
bool ht_snapshot_read(ht_world *world, const ht_table *table, uint64_t position, void *object);
