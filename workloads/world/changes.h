/* The steps that the end of a tick is made of, once they are decided. Each is written to the
 * schedule if one is being recorded, so that `ht_changes_play` can take them again. */
#pragma once

#include "workloads/world/world.h"

/* Call it before a table's removals, unless only some of its objects die. */
void ht_changes_empty_table(ht_table *table, ht_removal removal);

/* Takes an object off the books. Unless its table is to be cleared, it is also to be killed. */
void ht_changes_remove(ht_world *world, ht_table *table, uint32_t entry);

/* Puts the next queued birth on the books, or turns it away. */
void ht_changes_admit(ht_world *world, ht_table *table, uint64_t id, size_t size);
void ht_changes_drop(ht_world *world, ht_table *table);

/* These return false on a fault. */

/* Tells the backends of all the above. */
bool ht_changes_apply(ht_world *world);
bool ht_changes_snapshot(ht_world *world, ht_table *table);
bool ht_changes_double_capacity(ht_world *world, ht_table *table, bool is_by_count);
bool ht_changes_fail_as_full(ht_world *world, const ht_table *table, bool is_by_count,
                             const char *cause);

void ht_changes_end_tick(ht_world *world);

/* Takes one tick's steps from the schedule, its end included. */
bool ht_changes_play(ht_world *world);
