/* Hashes of the bytes that a backend holds, read back through it. The order in which it keeps them
 * makes no difference. */
#ifndef HT_CONTENT_HASH_H
#define HT_CONTENT_HASH_H

#include "workloads/world/world.h"

/* Covers the object's id, size and contents. `object` may be NULL. */
uint64_t ht_digest_object(const ht_table *table, const ht_member *member, const void *object);

/* The same, for the object that the member's handle leads to. */
uint64_t ht_digest_member(const ht_table *table, const ht_member *member);

/* Reads every object twice: whole by its handle, and its first bytes by a visit. It also resolves
 * the handles of those that died lately. */
uint64_t ht_digest_world(const ht_world *world);

#endif
