/* Hashes of the bytes that a backend holds, read back through it. The order in which it keeps them
 * makes no difference. */
#pragma once

#include "workloads/world/world.h"

/* Covers the object's id, size and contents. `object` may be NULL. */
uint64_t ht_hash_object(const ht_table *table, const ht_object_info *entry, const void *object);

/* The same, for the object that the entry's handle leads to. */
uint64_t ht_hash_entry(const ht_table *table, const ht_object_info *entry);

/* The sum of that over the entries that are live. */
uint64_t ht_hash_objects(const ht_table *table, const ht_object_info *entries, size_t count);

/* Reads every object twice: whole by its handle, and its first bytes by a visit. It also resolves
 * the handles of those that died lately. */
uint64_t ht_hash_world(const ht_world *world);
