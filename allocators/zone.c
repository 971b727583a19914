#include "zone.h"

#include "internal/block.h"
#include "internal/headroom.h"

#include <string.h>

#define NO_HOLE SIZE_MAX

enum {
    /* What stepping over a block without moving it takes from the budget. */
    STEP_COST_BYTES = 32,
    /* The automatic budget aims at holes of 1/SLACK_DIVISOR of the live bytes, or less near a
       limit. */
    SLACK_DIVISOR = 4,
    MOST_MOVES_PER_DEATH = 16,
    LEAST_BUDGET_BYTES = 4096
};

static inline ht_block *block_at(const ht_zone *zone, size_t offset) {
    return (ht_block *)(void *)(zone->bytes.base + zone->grain + offset) - 1;
}

static size_t region_bytes(const ht_zone *zone, size_t top) {
    return top ? zone->grain - sizeof(ht_block) + top : 0;
}

/* Capacity counts the bytes asked for, so headers and rounding come on top of it. */
static size_t limit_for(size_t capacity_bytes, size_t objects, size_t grain) {
    return capacity_bytes + objects * (sizeof(ht_block) + grain);
}

static size_t carve(ht_zone *zone, const ht_setup *setup, ht_carver carver) {
    const size_t grain = ht_max(ht_setup_alignment(setup), HT_BLOCK_UNIT);
    ht_region_carve(&carver, &zone->map.entries, setup->capacity, sizeof(ht_handle_entry), 8);
    if (setup->size) {
        ht_region_carve(&carver, &zone->bytes, setup->capacity + 1,
                        ht_block_bytes_for(setup->size, grain), grain);
    } else {
        ht_region_carve(&carver, &zone->bytes,
                        limit_for(setup->capacity_bytes, setup->capacity + 1, grain), 1, grain);
    }
    return carver.needed_bytes;
}

size_t ht_zone_buffer_bytes(const ht_setup *setup) {
    return carve(&(ht_zone){0}, setup, (ht_carver){0});
}

bool ht_zone_create(ht_zone *zone, const ht_setup *setup) {
    const size_t grain = ht_max(ht_setup_alignment(setup), HT_BLOCK_UNIT);
    *zone = (ht_zone){.map.slots = ht_setup_slots(setup),
                      .grain = grain,
                      .uniform_bytes = setup->size ? ht_block_bytes_for(setup->size, grain) : 0,
                      .capacity_bytes = setup->buffer ? 0 : setup->capacity_bytes,
                      .first_hole = NO_HOLE};
    return ht_setup_is_valid(setup) &&
           (!setup->buffer || carve(zone, setup, ht_setup_carver(setup)) <= setup->buffer_bytes);
}

void ht_zone_destroy(ht_zone *zone) {
    ht_region_free(&zone->bytes);
    ht_region_free(&zone->map.entries);
}

/* ---- Sliding ---- */

static void end_sweep(ht_zone *zone, size_t top) {
    zone->top = top;
    zone->gap_start = 0;
    zone->gap_end = 0;
    zone->is_sweeping = false;
}

/* Each header must be read before the next can be found, and the processor's own prefetcher stops
 * at every page. Returns how far memory has been asked for. */
HT_INLINE size_t fetch_ahead(const ht_zone *zone, size_t fetched, size_t offset) {
    enum { LINE_BYTES = 64, LINES_AT_ONCE = 8, AHEAD_BYTES = 2048 };
    if (fetched < offset + AHEAD_BYTES) {
        fetched = ht_max(fetched, offset);
        HT_UNROLL(8)
        for (size_t line = 0; line < LINES_AT_ONCE; line++, fetched += LINE_BYTES) {
            HT_PREFETCH_TO_READ(zone->bytes.base + fetched);
        }
    }
    return fetched;
}

/* Carries on from the cursor. Starting again from the lowest hole each tick would reclaim nothing,
 * since new holes keep opening down there. */
static void sweep(ht_zone *zone, size_t budget_bytes) {
    if (!zone->is_sweeping) {
        if (zone->first_hole == NO_HOLE) {
            return;
        }
        zone->gap_start = zone->first_hole;
        zone->gap_end = zone->first_hole;
        zone->first_hole = NO_HOLE;
        zone->is_sweeping = true;
    }
    const ht_zone local = *zone;
    ht_handle_entry *entries = ht_handle_map_entries(&local.map);
    size_t to = local.gap_start;
    size_t from = local.gap_end;
    size_t spent = 0;
    size_t read_ahead = from;
    size_t write_ahead = to;
    while (from < local.top && spent < budget_bytes) {
        read_ahead = fetch_ahead(&local, read_ahead, from);
        write_ahead = fetch_ahead(&local, write_ahead, to);
        const ht_block *block = block_at(&local, from);
        if (block->slot == HT_BLOCK_DEAD || to == from) {
            to += block->slot == HT_BLOCK_DEAD ? 0 : ht_block_bytes(block);
            from += ht_block_bytes(block);
            spent += STEP_COST_BYTES;
            continue;
        }
        size_t run = 0;
        do {
            entries[block->slot].place = (uint32_t)((to + run) / HT_BLOCK_UNIT);
            run += ht_block_bytes(block);
            block = block_at(&local, from + run);
            read_ahead = fetch_ahead(&local, read_ahead, from + run);
            write_ahead = fetch_ahead(&local, write_ahead, to + run);
        } while (from + run < local.top && spent + run < budget_bytes &&
                 block->slot != HT_BLOCK_DEAD);
        memmove(block_at(&local, to), block_at(&local, from), run);
        to += run;
        from += run;
        spent += run;
        zone->moved_bytes += run;
    }
    zone->gap_start = to;
    zone->gap_end = from;
    if (from == local.top) {
        end_sweep(zone, to);
    }
}

static void compact(ht_zone *zone) {
    const size_t old_top = zone->top;
    while (zone->top > zone->used_bytes) {
        sweep(zone, SIZE_MAX);
    }
    if (zone->is_building && zone->top < old_top) {
        zone->moved_bytes += zone->built_bytes;
        memmove(block_at(zone, zone->top) + 1, block_at(zone, old_top) + 1, zone->built_bytes);
    }
}

/* The free bytes under the zone's limit, in one piece or not. */
static size_t room_bytes(const ht_zone *zone) {
    size_t limit = zone->bytes.is_borrowed ? zone->bytes.reserved_bytes : HT_BLOCK_REACH;
    if (zone->capacity_bytes) {
        limit = limit_for(zone->capacity_bytes, zone->live, zone->grain);
    }
    return limit - ht_min(limit, zone->used_bytes);
}

/* A sweep that leaves holes of live/k moves k bytes for each byte that dies. The rate climbs at a
 * limited pace, so that a mass death is worked off over several ticks. */
static size_t automatic_budget(ht_zone *zone) {
    const size_t ceiling = 2 * zone->death_rate_bytes + zone->used_bytes / 128 + LEAST_BUDGET_BYTES;
    zone->death_rate_bytes = (3 * zone->death_rate_bytes + ht_min(zone->died_bytes, ceiling)) / 4;
    const size_t hole_bytes = zone->top - zone->used_bytes;
    const size_t target_bytes = ht_min(zone->used_bytes / SLACK_DIVISOR, room_bytes(zone) / 2) + 1;
    if (!zone->is_sweeping && hole_bytes < target_bytes / 2) {
        return 0;
    }
    const size_t pressure_16ths = ht_min(16 * hole_bytes / target_bytes, 32);
    const size_t moves_per_death =
        ht_min(zone->used_bytes / target_bytes + 1, MOST_MOVES_PER_DEATH);
    const size_t steady = moves_per_death * zone->death_rate_bytes * pressure_16ths / 16;
    const size_t backlog = hole_bytes > target_bytes ? (hole_bytes - target_bytes) / 32 : 0;
    return ht_max(ht_max(steady, backlog), LEAST_BUDGET_BYTES);
}

void ht_zone_defragment(ht_zone *zone, size_t budget_bytes) {
    if (zone->is_building) {
        return;
    }
    if (zone->live == 0) {
        end_sweep(zone, 0);
        zone->first_hole = NO_HOLE;
    }
    if (budget_bytes == HT_ZONE_AUTO) {
        budget_bytes = automatic_budget(zone);
    }
    zone->died_bytes = 0;
    if (budget_bytes) {
        sweep(zone, budget_bytes);
    }
    ht_region_trim(&zone->bytes, region_bytes(zone, zone->top));
    ht_handle_map_trim(&zone->map, zone->live);
}

/* ---- Births ---- */

static bool is_over_capacity(const ht_zone *zone, size_t bytes) {
    return zone->capacity_bytes &&
           zone->top + bytes > limit_for(zone->capacity_bytes, zone->live + 1, zone->grain);
}

static bool commit_top(ht_zone *zone, size_t bytes) {
    return zone->top + bytes <= HT_BLOCK_REACH &&
           ht_region_commit(&zone->bytes, region_bytes(zone, zone->top + bytes));
}

static inline bool commit_within_capacity(ht_zone *zone, size_t bytes) {
    return !is_over_capacity(zone, bytes) && commit_top(zone, bytes);
}

static inline bool make_room_at_top(ht_zone *zone, size_t bytes) {
    if (commit_within_capacity(zone, bytes)) {
        return true;
    }
    compact(zone);
    while (is_over_capacity(zone, bytes)) {
        zone->capacity_bytes *= 2;
    }
    return commit_top(zone, bytes);
}

/* Returns 0 for a size that this zone cannot hold. */
static inline size_t block_bytes_for(const ht_zone *zone, size_t size) {
    const size_t bytes = size < HT_BLOCK_REACH ? ht_block_bytes_for(size, zone->grain) : SIZE_MAX;
    if (zone->uniform_bytes) {
        return bytes <= zone->uniform_bytes ? zone->uniform_bytes : 0;
    }
    return bytes <= HT_BLOCK_REACH ? bytes : 0;
}

static inline bool take(ht_zone *zone, size_t bytes, size_t *offset) {
    if (bytes <= zone->gap_end - zone->gap_start) {
        *offset = zone->gap_start;
        zone->gap_start += bytes;
        return true;
    }
    if (!make_room_at_top(zone, bytes)) {
        return false;
    }
    *offset = zone->top;
    zone->top += bytes;
    return true;
}

static inline ht_handle enliven(ht_zone *zone, size_t offset, size_t bytes) {
    ht_block *block = block_at(zone, offset);
    block->units = (uint32_t)(bytes / HT_BLOCK_UNIT);
    zone->live++;
    zone->used_bytes += bytes;
    return ht_handle_map_issue(&zone->map, (uint32_t)(offset / HT_BLOCK_UNIT), &block->slot);
}

size_t ht_zone_spawn_many(ht_zone *zone, size_t count, const size_t *sizes, ht_handle *handles,
                          void **objects) {
    const unsigned char *base = zone->bytes.base;
    const uint64_t moved_bytes = zone->moved_bytes;
    count = zone->is_building ? 0 : ht_handle_map_fit(&zone->map, count);
    size_t made = 0;
    for (; made < count; made++) {
        const size_t bytes = block_bytes_for(zone, sizes[made]);
        size_t offset = 0;
        if (!bytes || !take(zone, bytes, &offset)) {
            break;
        }
        handles[made] = enliven(zone, offset, bytes);
        objects[made] = block_at(zone, offset) + 1;
    }
    if (zone->bytes.base != base || zone->moved_bytes != moved_bytes) {
        ht_zone_get_many(zone, made, handles, objects);
    }
    return made;
}

void *ht_zone_spawn(ht_zone *zone, size_t size, ht_handle *handle) {
    void *object = NULL;
    *handle = 0;
    ht_zone_spawn_many(zone, 1, &size, handle, &object);
    return object;
}

void *ht_zone_begin(ht_zone *zone, size_t size) {
    zone->is_building = ht_handle_map_fit(&zone->map, 1) == 1;
    zone->built_bytes = 0;
    return ht_zone_extend(zone, size);
}

void *ht_zone_extend(ht_zone *zone, size_t size) {
    size = ht_max(size, zone->built_bytes);
    const size_t bytes = block_bytes_for(zone, size);
    if (!zone->is_building || !bytes || !make_room_at_top(zone, bytes)) {
        zone->is_building = false;
        return NULL;
    }
    zone->built_bytes = size;
    return block_at(zone, zone->top) + 1;
}

void *ht_zone_alloc(ht_zone *zone, size_t size, size_t *offset) {
    *offset = ht_round_up(zone->built_bytes, zone->grain);
    return ht_zone_extend(zone, *offset + ht_min(size, HT_BLOCK_REACH));
}

ht_handle ht_zone_seal(ht_zone *zone) {
    if (!zone->is_building) {
        return 0;
    }
    const size_t bytes = block_bytes_for(zone, zone->built_bytes);
    zone->is_building = false;
    zone->top += bytes;
    return enliven(zone, zone->top - bytes, bytes);
}

/* ---- Deaths ---- */

static inline void note_hole(ht_zone *zone, size_t offset) {
    ht_block *block = block_at(zone, offset);
    block->slot = HT_BLOCK_DEAD;
    zone->used_bytes -= ht_block_bytes(block);
    zone->died_bytes += ht_block_bytes(block);
    /* A hole ahead of the cursor belongs to this sweep, not the next. */
    const bool is_ahead = zone->is_sweeping & (offset >= zone->gap_end);
    zone->first_hole = ht_min(zone->first_hole, is_ahead ? NO_HOLE : offset);
}

HT_INLINE void kill_each(ht_zone *zone, size_t count, const ht_handle *handles) {
    for (size_t index = 0; index < count; index++) {
        const ht_handle_entry *soon =
            ht_handle_map_peek(&zone->map, handles + index, count - index);
        if (soon) {
            HT_PREFETCH_TO_WRITE(block_at(zone, soon->place * HT_BLOCK_UNIT));
        }
        ht_handle_entry *entry = ht_handle_map_find(&zone->map, handles[index]);
        if (entry) {
            note_hole(zone, entry->place * HT_BLOCK_UNIT);
            ht_handle_map_revoke(&zone->map, entry);
            zone->live--;
        }
    }
}

void ht_zone_kill_many(ht_zone *zone, size_t count, const ht_handle *handles) {
    if (count <= HT_FEW) {
        kill_each(zone, count, handles);
        return;
    }
    ht_zone local = *zone;
    kill_each(&local, count, handles);
    *zone = local;
}

void ht_zone_kill(ht_zone *zone, ht_handle handle) {
    ht_zone_kill_many(zone, 1, &handle);
}

void ht_zone_clear(ht_zone *zone) {
    ht_handle_map_clear(&zone->map);
    end_sweep(zone, 0);
    zone->first_hole = NO_HOLE;
    zone->is_building = false;
    zone->live = 0;
    zone->used_bytes = 0;
}

/* ---- Resizing ---- */

/* Under a limit, headroom is left as a hole, which compacting can take back for other objects. */
static bool keeps_headroom(const ht_zone *zone) {
    return !zone->capacity_bytes && !zone->bytes.is_borrowed;
}

static void set_block_bytes(ht_zone *zone, size_t offset, size_t bytes) {
    ht_block *block = block_at(zone, offset);
    zone->used_bytes += bytes - ht_block_bytes(block);
    block->units = (uint32_t)(bytes / HT_BLOCK_UNIT);
}

/* Leaves the rest of the block as a hole. */
static void split_block(ht_zone *zone, size_t offset, size_t bytes) {
    ht_block *block = block_at(zone, offset);
    const uint32_t units = (uint32_t)(bytes / HT_BLOCK_UNIT);
    block_at(zone, offset + bytes)->units = block->units - units;
    block->units = units;
    note_hole(zone, offset + bytes);
}

static void shrink_block(ht_zone *zone, size_t offset, size_t bytes) {
    if (offset + ht_block_bytes(block_at(zone, offset)) == zone->top) {
        set_block_bytes(zone, offset, bytes);
        zone->top = offset + bytes;
    } else {
        split_block(zone, offset, bytes);
    }
}

/* Takes in the holes that follow the block, and then the gap or the top if those come next. */
static bool grow_block(ht_zone *zone, size_t offset, size_t bytes) {
    const bool is_behind_cursor = offset < zone->gap_start;
    const size_t limit = is_behind_cursor ? zone->gap_start : zone->top;
    const size_t wanted_end = offset + bytes;
    size_t end = offset + ht_block_bytes(block_at(zone, offset));
    while (end < ht_min(wanted_end, limit) && block_at(zone, end)->slot == HT_BLOCK_DEAD) {
        end += ht_block_bytes(block_at(zone, end));
    }
    if (end > wanted_end) {
        *block_at(zone, wanted_end) =
            (ht_block){HT_BLOCK_DEAD, (uint32_t)((end - wanted_end) / HT_BLOCK_UNIT)};
    } else if (end == limit && is_behind_cursor && wanted_end <= zone->gap_end) {
        zone->gap_start = wanted_end;
    } else if (end == zone->top && commit_within_capacity(zone, wanted_end - end)) {
        zone->top = wanted_end;
    } else if (end < wanted_end) {
        return false;
    }
    if (zone->first_hole > offset && zone->first_hole < wanted_end) {
        zone->first_hole = offset; /* a sweep must start on a header */
    }
    set_block_bytes(zone, offset, bytes);
    return true;
}

static bool move_block(ht_zone *zone, ht_handle_entry *entry, size_t old_bytes, size_t bytes) {
    size_t taken_bytes = ht_with_headroom(old_bytes, bytes, zone->grain);
    if (taken_bytes > zone->gap_end - zone->gap_start &&
        !commit_within_capacity(zone, taken_bytes)) {
        taken_bytes = bytes;
    }
    size_t offset = 0;
    if (!take(zone, taken_bytes, &offset)) {
        return false;
    }
    const size_t old_offset = entry->place * HT_BLOCK_UNIT; /* taking may have moved it */
    memcpy(block_at(zone, offset), block_at(zone, old_offset), old_bytes);
    block_at(zone, offset)->units = (uint32_t)(taken_bytes / HT_BLOCK_UNIT);
    entry->place = (uint32_t)(offset / HT_BLOCK_UNIT);
    zone->used_bytes += taken_bytes;
    zone->moved_bytes += old_bytes;
    note_hole(zone, old_offset);
    if (taken_bytes > bytes && !keeps_headroom(zone)) {
        split_block(zone, offset, bytes);
    }
    return true;
}

static bool grow_object(ht_zone *zone, ht_handle_entry *entry, size_t old_bytes, size_t bytes) {
    const bool is_last = entry->place * HT_BLOCK_UNIT + old_bytes == zone->top;
    if (is_last && !make_room_at_top(zone, bytes - old_bytes)) {
        return false;
    }
    return grow_block(zone, entry->place * HT_BLOCK_UNIT, bytes) ||
           move_block(zone, entry, old_bytes, bytes);
}

void *ht_zone_resize(ht_zone *zone, ht_handle handle, size_t size) {
    ht_handle_entry *entry = ht_handle_map_find(&zone->map, handle);
    const size_t bytes = block_bytes_for(zone, size);
    if (!entry || !bytes || zone->is_building) {
        return NULL;
    }
    const size_t old_bytes = ht_block_bytes(block_at(zone, entry->place * HT_BLOCK_UNIT));
    if (bytes > old_bytes && !grow_object(zone, entry, old_bytes, bytes)) {
        return NULL;
    }
    if (bytes < old_bytes &&
        !(keeps_headroom(zone) && ht_fits_with_headroom(old_bytes, bytes, zone->grain))) {
        shrink_block(zone, entry->place * HT_BLOCK_UNIT, bytes);
    }
    return block_at(zone, entry->place * HT_BLOCK_UNIT) + 1;
}

/* ---- Reading ---- */

void ht_zone_get_many(const ht_zone *zone, size_t count, const ht_handle *handles, void **objects) {
    unsigned char *origin = zone->bytes.base ? zone->bytes.base + zone->grain : NULL;
    ht_handle_map_resolve(&zone->map, origin, HT_BLOCK_UNIT, count, handles, objects);
}

static void visit_uniform(const ht_zone *zone, size_t offset, size_t end, ht_visitor visitor,
                          void *context) {
    const ht_zone local = *zone;
    /* Few enough that the rows are still in the nearest cache when the visitor reads them. */
    enum { BLOCKS_AT_ONCE = 256 };
    void *pointers[BLOCKS_AT_ONCE];
    while (offset < end) {
        const size_t stop = ht_min(end, offset + BLOCKS_AT_ONCE * local.uniform_bytes);
        size_t count = 0;
        for (; offset < stop; offset += local.uniform_bytes) {
            ht_block *block = block_at(&local, offset);
            pointers[count] = block + 1;
            count += block->slot != HT_BLOCK_DEAD;
        }
        const ht_span span = {.count = count, .pointers = pointers};
        visitor(&span, context);
    }
}

/* Where sizes vary, each header would have to be read before the next could be found, so the
 * handle table is the faster list. */
void ht_zone_visit(const ht_zone *zone, ht_visitor visitor, void *context) {
    if (zone->live == 0) {
        return;
    }
    if (zone->uniform_bytes) {
        visit_uniform(zone, 0, zone->gap_start, visitor, context);
        visit_uniform(zone, zone->gap_end, zone->top, visitor, context);
    } else {
        ht_handle_map_visit(&zone->map, zone->bytes.base + zone->grain, visitor, context);
    }
}

ht_usage ht_zone_usage(const ht_zone *zone) {
    const size_t header_bytes = zone->live * sizeof(ht_block);
    ht_usage usage =
        ht_usage_of(&zone->bytes, zone->used_bytes - header_bytes, zone->top - zone->used_bytes,
                    header_bytes, zone->map.entries.committed_bytes);
    usage.moved_bytes = zone->moved_bytes;
    return usage;
}

const char *ht_zone_check(const ht_zone *zone) {
    size_t used_bytes = 0;
    size_t offset = 0;
    while (offset < zone->top) {
        if (offset == zone->gap_start && offset < zone->gap_end) {
            offset = zone->gap_end;
            continue;
        }
        const ht_block *block = block_at(zone, offset);
        if (block->units == 0 || offset + ht_block_bytes(block) > zone->top) {
            return "a block's length leads outside the zone";
        }
        if (block->slot != HT_BLOCK_DEAD) {
            if (!ht_handle_map_holds(&zone->map, block->slot, offset / HT_BLOCK_UNIT)) {
                return "a block's handle does not lead back to it";
            }
            used_bytes += ht_block_bytes(block);
        } else if (offset < zone->first_hole && !(zone->is_sweeping && offset >= zone->gap_end)) {
            return "a hole lies where no sweep will find it";
        }
        offset += ht_block_bytes(block);
    }
    if (used_bytes != zone->used_bytes) {
        return "the live blocks and the used bytes disagree";
    }
    return ht_handle_map_check(&zone->map, zone->live);
}
