/* A zone: one contiguous region, a bump pointer, and a little defragmentation every tick.
 *
 * Spawn, get, kill and clear take constant time. A death only voids the handle and notes the hole.
 * `ht_zone_defragment` moves a cursor up the region, sliding objects down over the holes; births
 * fill the gap that opens behind the cursor, and what is left of it is given back at the top.
 * An object costs 16 bytes. Objects move, so they must hold offsets and handles, never pointers,
 * and a pointer lasts only until the next call that changes the zone.
 *
 * A zone with `capacity_bytes` that has enough free bytes for a birth, but not in one piece,
 * compacts completely on the spot. A zone holds at most 32 GiB. */
#ifndef HT_ZONE_H
#define HT_ZONE_H

#include "internal/handle_map.h"
#include "setup.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A budget that follows the rate of deaths, and holds the holes near a quarter of the live bytes.
 */
#define HT_ZONE_AUTO SIZE_MAX

typedef struct ht_zone {
    ht_region bytes;
    ht_handle_map map;
    size_t grain;
    size_t uniform_bytes; /* the length of every block, or 0 where sizes vary */
    size_t capacity_bytes;
    size_t live;
    size_t used_bytes; /* in live blocks */
    /* Offsets: gap_start <= gap_end <= top. The gap is empty between sweeps. */
    size_t gap_start;
    size_t gap_end;
    size_t top;
    size_t first_hole; /* where the next sweep starts */
    bool is_sweeping;
    bool is_building;
    size_t built_bytes;      /* of the unsealed object, which lies past `top` */
    size_t died_bytes;       /* since the last defragmentation */
    size_t death_rate_bytes; /* its running mean */
    uint64_t moved_bytes;
} ht_zone;

size_t ht_zone_buffer_bytes(const ht_setup *setup);

/* Fails if the setup is invalid or its buffer too small. */
bool ht_zone_create(ht_zone *zone, const ht_setup *setup);
void ht_zone_destroy(ht_zone *zone);

/* Returns the uninitialised object, or NULL without room or while another is unsealed. */
void *ht_zone_spawn(ht_zone *zone, size_t size, ht_handle *handle);

/* Build and seal, for an object whose size is known only when its constructor ends.
 *
 * `begin` starts it with `size` bytes. `alloc` adds a part, aligned as the zone is, and stores the
 * part's offset. `extend` grows it to `size` bytes in all. Each returns the object's start, which
 * may have moved, or NULL without room, and the object is then abandoned. `seal` makes it live.
 * With no object begun, `alloc` and `extend` return NULL and `seal` returns 0. */
void *ht_zone_begin(ht_zone *zone, size_t size);
void *ht_zone_alloc(ht_zone *zone, size_t size, size_t *offset);
void *ht_zone_extend(ht_zone *zone, size_t size);
ht_handle ht_zone_seal(ht_zone *zone);

/* Returns NULL for a stale handle. */
static inline void *ht_zone_get(const ht_zone *zone, ht_handle handle) {
    const ht_handle_entry *entry = ht_handle_map_find(&zone->map, handle);
    return entry ? zone->bytes.base + zone->grain + (size_t)entry->place * 8 : NULL;
}

/* Ignores a stale handle. */
void ht_zone_kill(ht_zone *zone, ht_handle handle);

/* The same for many objects, and faster. Spawning returns how many it made. */
size_t ht_zone_spawn_many(ht_zone *zone, size_t count, const size_t *sizes, ht_handle *handles,
                          void **objects);
void ht_zone_get_many(const ht_zone *zone, size_t count, const ht_handle *handles, void **objects);
void ht_zone_kill_many(ht_zone *zone, size_t count, const ht_handle *handles);

/* Keeps the handle and the contents. NULL, for a stale handle or no room, changes neither.
 * The object stays where it is if free bytes follow it. Otherwise it is copied to a place with room
 * to grow by half. */
void *ht_zone_resize(ht_zone *zone, ht_handle handle, size_t size);

/* Yields every live object; read the spans with `ht_span_each`. */
void ht_zone_visit(const ht_zone *zone, ht_visitor visitor, void *context);

/* Moves at most `budget_bytes` plus one object, then gives back the pages well past the top. Call
 * it once a tick. It does nothing while an object is unsealed. */
void ht_zone_defragment(ht_zone *zone, size_t budget_bytes);

/* The next `ht_zone_defragment` gives the pages back. */
void ht_zone_clear(ht_zone *zone);

ht_usage ht_zone_usage(const ht_zone *zone);

/* Returns NULL, or the invariant that is broken. Takes linear time. */
const char *ht_zone_check(const ht_zone *zone);

#ifdef __cplusplus
}
#endif

#endif
