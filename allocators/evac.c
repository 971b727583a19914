#include "evac.h"

#include "internal/evac_blocks.h"
#include "internal/headroom.h"

/* The margins cover the ends of blocks, the sixteenth that is never worth evacuating, the streams'
 * own blocks and the one kept to evacuate into. */
static size_t blocks_for_setup(const ht_setup *setup, size_t grain) {
    const size_t bytes = ht_round_up(setup->size, grain);
    if (bytes > LARGEST_SMALL_BYTES) {
        return setup->capacity * ht_min(blocks_for(bytes), HT_EVAC_MOST_BLOCKS) + 1;
    }
    const size_t packed =
        bytes ? setup->capacity / (BLOCK_BYTES / (bytes + LISTING_BYTES))
              : blocks_for(setup->capacity_bytes + setup->capacity * (grain + LISTING_BYTES));
    return packed + packed / 4 + 6;
}

static size_t words_per_block(size_t uniform_bytes) {
    return uniform_bytes && uniform_bytes <= LARGEST_SMALL_BYTES
               ? ht_bitmap_word_count(BLOCK_BYTES / (uniform_bytes + LISTING_BYTES))
               : 0;
}

static size_t carve(ht_evac *evac, const ht_setup *setup, ht_carver carver) {
    const size_t grain = ht_max(ht_setup_alignment(setup), HT_BLOCK_UNIT);
    const size_t blocks = blocks_for_setup(setup, grain);
    ht_region_carve(&carver, &evac->map.entries, setup->capacity, sizeof(ht_handle_entry), 8);
    ht_region_carve(&carver, &evac->lengths, setup->size ? 0 : setup->capacity, sizeof(uint16_t),
                    sizeof(uint16_t));
    ht_region_carve(&carver, &evac->occupancy.tallies, blocks, sizeof(ht_tally), 8);
    ht_region_carve(&carver, &evac->live_bits,
                    blocks * words_per_block(ht_round_up(setup->size, grain)), sizeof(uint64_t), 8);
    ht_block_pool_carve(&evac->block_pool, &carver, blocks, grain);
    return carver.needed_bytes;
}

size_t ht_evac_buffer_bytes(const ht_setup *setup) {
    return carve(&(ht_evac){0}, setup, (ht_carver){0});
}

bool ht_evac_create(ht_evac *evac, const ht_setup *setup) {
    const size_t grain = ht_max(ht_setup_alignment(setup), HT_BLOCK_UNIT);
    *evac = (ht_evac){.map.slots = ht_setup_slots(setup),
                      .grain = grain,
                      .uniform_bytes = ht_round_up(setup->size, grain),
                      .slack = (size_t)HT_SHARE_WHOLE / 100 * HT_EVAC_SLACK_PERCENT};
    evac->words_per_block = words_per_block(evac->uniform_bytes);
    if (evac->words_per_block) {
        evac->row_reciprocal = UINT32_MAX / (evac->uniform_bytes / HT_BLOCK_UNIT) + (uint64_t)1;
    }
    ht_evac_forget_objects(evac);
    return ht_setup_is_valid(setup) &&
           (!setup->buffer || carve(evac, setup, ht_setup_carver(setup)) <= setup->buffer_bytes);
}

void ht_evac_destroy(ht_evac *evac) {
    ht_block_pool_free(&evac->block_pool);
    ht_region_free(&evac->occupancy.tallies);
    ht_region_free(&evac->map.entries);
    ht_region_free(&evac->lengths);
    ht_region_free(&evac->live_bits);
}

/* ---- Births ---- */

/* Returns 0 for a size that this table cannot hold. */
static inline size_t length_for(const ht_evac *evac, size_t size) {
    const size_t bytes = size < HT_BLOCK_REACH ? ht_round_up(ht_max(size, 1), evac->grain) : 0;
    if (evac->uniform_bytes) {
        return bytes && bytes <= evac->uniform_bytes ? evac->uniform_bytes : 0;
    }
    return bytes;
}

static uint32_t place_large(ht_evac *evac, size_t bytes) {
    const size_t count = blocks_for(bytes);
    const uint32_t block = ht_evac_secure_blocks(evac, count)
                               ? ht_evac_take_blocks(evac, count, KIND_LARGE)
                               : HT_NO_BLOCK;
    if (block == HT_NO_BLOCK) {
        return NO_PLACE;
    }
    tally_of(evac, block)->filled_units = (uint32_t)(bytes / HT_BLOCK_UNIT);
    evac->large_count++;
    return (uint32_t)(block * BLOCK_UNITS);
}

/* Finds room for a newborn, and counts it. This may move other objects. */
static inline uint32_t place_newborn(ht_evac *evac, size_t bytes, uint32_t slot) {
    ht_evac_stream *nursery = &evac->streams[HT_EVAC_NEWBORN];
    uint32_t place = NO_PLACE;
    if (bytes > LARGEST_SMALL_BYTES) {
        place = place_large(evac, bytes);
    } else if (fits(nursery, bytes) ||
               (ht_evac_secure_blocks(evac, 1) && ht_evac_renew_stream(evac, nursery))) {
        place = bump(nursery, evac->block_pool.bytes.base, bytes, slot);
        note_rows(evac, place, 1);
    }
    if (place != NO_PLACE) {
        tally_of(evac, place / BLOCK_UNITS)->live_units += (uint32_t)(bytes / HT_BLOCK_UNIT);
        evac->live_bytes += bytes;
        evac->born_bytes += bytes;
    }
    return place;
}

/* Makes as many as the nursery's block has room for, with all that changes held in registers. */
static size_t spawn_in_block(ht_evac *evac, size_t count, const size_t *sizes, ht_handle *handles,
                             void **objects) {
    const ht_evac fixed = {
        .lengths = evac->lengths, .grain = evac->grain, .uniform_bytes = evac->uniform_bytes};
    unsigned char *base = evac->block_pool.bytes.base;
    ht_evac_stream nursery = evac->streams[HT_EVAC_NEWBORN];
    ht_handle_map map = evac->map;
    size_t made = 0;
    for (; made < count; made++) {
        const size_t bytes = length_for(&fixed, sizes[made]);
        if (bytes - 1 >= LARGEST_SMALL_BYTES || !fits(&nursery, bytes)) {
            break;
        }
        uint32_t slot = 0;
        objects[made] = base + nursery.top;
        handles[made] = ht_handle_map_issue(&map, (uint32_t)(nursery.top / HT_BLOCK_UNIT), &slot);
        bump(&nursery, base, bytes, slot);
        set_length(&fixed, slot, bytes);
    }
    const size_t bytes = nursery.top - evac->streams[HT_EVAC_NEWBORN].top;
    if (bytes) {
        note_rows(evac, (nursery.top - bytes) / HT_BLOCK_UNIT, made);
        tally_of(evac, nursery.block)->live_units += (uint32_t)(bytes / HT_BLOCK_UNIT);
    }
    evac->live_bytes += bytes;
    evac->born_bytes += bytes;
    evac->streams[HT_EVAC_NEWBORN] = nursery;
    evac->map = map;
    return made;
}

static bool spawn_one(ht_evac *evac, size_t size, ht_handle *handle, void **object) {
    const size_t bytes = length_for(evac, size);
    uint32_t slot = ht_handle_map_next(&evac->map);
    const uint32_t place = bytes ? place_newborn(evac, bytes, slot) : NO_PLACE;
    if (place == NO_PLACE) {
        return false;
    }
    *handle = ht_handle_map_issue(&evac->map, place, &slot);
    *object = address_of(evac, place);
    set_length(evac, slot, bytes);
    return true;
}

static size_t fit_slots(ht_evac *evac, size_t count) {
    count = ht_handle_map_fit(&evac->map, count);
    if (evac->uniform_bytes || count <= evac->map.free_count) {
        return count;
    }
    const size_t taken = evac->map.slots.used - evac->map.free_count;
    return ht_region_fit(&evac->lengths, taken + count, sizeof(uint16_t)) - taken;
}

size_t ht_evac_spawn_many(ht_evac *evac, size_t count, const size_t *sizes, ht_handle *handles,
                          void **objects) {
    const unsigned char *base = evac->block_pool.bytes.base;
    const uint64_t moved_bytes = evac->moved_bytes;
    count = evac->unsealed ? 0 : fit_slots(evac, count);
    size_t made = 0;
    while (made < count) {
        if (count - made > HT_FEW) {
            made +=
                spawn_in_block(evac, count - made, sizes + made, handles + made, objects + made);
        }
        if (made == count || !spawn_one(evac, sizes[made], &handles[made], &objects[made])) {
            break;
        }
        made++;
    }
    evac->live += made;
    if (evac->block_pool.bytes.base != base || evac->moved_bytes != moved_bytes) {
        ht_evac_get_many(evac, made, handles, objects);
    }
    return made;
}

void *ht_evac_spawn(ht_evac *evac, size_t size, ht_handle *handle) {
    void *object = NULL;
    *handle = 0;
    ht_evac_spawn_many(evac, 1, &size, handle, &object);
    return object;
}

/* Works for the nursery's last object, and for a large one that has free blocks after it. */
static bool resize_in_place(ht_evac *evac, size_t place, size_t old_bytes, size_t bytes) {
    ht_evac_stream *nursery = &evac->streams[HT_EVAC_NEWBORN];
    const size_t block = place / BLOCK_UNITS;
    const size_t offset = place * HT_BLOCK_UNIT;
    if (old_bytes > LARGEST_SMALL_BYTES) {
        if (bytes <= LARGEST_SMALL_BYTES ||
            !ht_evac_resize_run(evac, block, blocks_for(old_bytes), blocks_for(bytes))) {
            return false;
        }
        tally_of(evac, block)->filled_units = (uint32_t)(bytes / HT_BLOCK_UNIT);
    } else if (block == nursery->block && offset + old_bytes == nursery->top &&
               bytes <= ht_min(LARGEST_SMALL_BYTES, nursery->list - offset)) {
        nursery->top = offset + bytes;
    } else {
        return false;
    }
    tally_of(evac, block)->live_units +=
        (uint32_t)(bytes / HT_BLOCK_UNIT) - (uint32_t)(old_bytes / HT_BLOCK_UNIT);
    evac->live_bytes += bytes - old_bytes;
    evac->born_bytes += bytes - ht_min(bytes, old_bytes);
    return true;
}

static bool move_object(ht_evac *evac, uint32_t slot, size_t old_bytes, size_t bytes) {
    const uint32_t place = place_newborn(evac, bytes, slot);
    if (place == NO_PLACE) {
        return false;
    }
    ht_handle_entry *entry = &ht_handle_map_entries(&evac->map)[slot];
    memcpy(address_of(evac, place), address_of(evac, entry->place), ht_min(bytes, old_bytes));
    evac->moved_bytes += ht_min(bytes, old_bytes);
    vacate(evac, entry->place, old_bytes);
    evac->live_bytes -= old_bytes;
    entry->place = place;
    set_length(evac, slot, bytes);
    return true;
}

static void *change_size(ht_evac *evac, ht_handle handle, size_t size, bool has_headroom) {
    const ht_handle_entry *entry = ht_handle_map_find(&evac->map, handle);
    const size_t bytes = length_for(evac, size);
    if (!entry || !bytes) {
        return NULL;
    }
    const uint32_t slot = ht_slots_slot(&evac->map.slots, handle);
    const size_t old_bytes = length_of(evac, slot, entry->place);
    if (has_headroom ? ht_fits_with_headroom(old_bytes, bytes, evac->grain) : bytes == old_bytes) {
        return address_of(evac, entry->place);
    }
    const size_t roomy_bytes =
        has_headroom ? ht_with_headroom(old_bytes, bytes, evac->grain) : bytes;
    if (resize_in_place(evac, entry->place, old_bytes, bytes)) {
        set_length(evac, slot, bytes);
    } else if (!move_object(evac, slot, old_bytes, roomy_bytes) &&
               (roomy_bytes == bytes || !move_object(evac, slot, old_bytes, bytes))) {
        return NULL;
    }
    return address_of(evac, entry->place);
}

/* In a buffer, headroom would use up the capacity that was promised to other objects. */
void *ht_evac_resize(ht_evac *evac, ht_handle handle, size_t size) {
    return evac->unsealed ? NULL
                          : change_size(evac, handle, size, !evac->block_pool.bytes.is_borrowed);
}

void *ht_evac_begin(ht_evac *evac, size_t size) {
    ht_handle handle = 0;
    ht_evac_kill(evac, ht_evac_seal(evac));
    void *object = ht_evac_spawn(evac, size, &handle);
    evac->unsealed = handle;
    evac->built_bytes = size;
    return object;
}

void *ht_evac_extend(ht_evac *evac, size_t size) {
    evac->built_bytes = ht_max(size, evac->built_bytes);
    void *object = change_size(evac, evac->unsealed, evac->built_bytes, false);
    if (!object) {
        ht_evac_kill(evac, ht_evac_seal(evac));
    }
    return object;
}

void *ht_evac_alloc(ht_evac *evac, size_t size, size_t *offset) {
    *offset = ht_round_up(evac->built_bytes, evac->grain);
    return ht_evac_extend(evac, *offset + ht_min(size, HT_BLOCK_REACH));
}

ht_handle ht_evac_seal(ht_evac *evac) {
    const ht_handle handle = evac->unsealed;
    evac->unsealed = 0;
    return handle;
}

/* ---- Deaths ---- */

HT_INLINE void kill_each(ht_evac *evac, ht_handle_map *map, size_t count,
                         const ht_handle *handles) {
    size_t killed = 0;
    size_t killed_bytes = 0;
    for (size_t index = 0; index < count; index++) {
        if (index + HT_LOOKAHEAD < count) {
            const uint32_t soon = ht_slots_slot(&map->slots, handles[index + HT_LOOKAHEAD]);
            if (soon < map->slots.used) {
                HT_PREFETCH_TO_WRITE(ht_handle_map_entries(map) + soon);
                HT_PREFETCH_TO_READ(evac->uniform_bytes ? NULL : &lengths(evac)[soon]);
            }
        }
        ht_handle_entry *entry = ht_handle_map_find(map, handles[index]);
        if (entry) {
            const size_t bytes =
                length_of(evac, ht_slots_slot(&map->slots, handles[index]), entry->place);
            if (evac->words_per_block) {
                ht_bitmap_unset(ht_bitmap_words(&evac->live_bits), bit_of(evac, entry->place));
            }
            vacate(evac, entry->place, bytes);
            ht_handle_map_revoke(map, entry);
            killed++;
            killed_bytes += bytes;
        }
    }
    evac->live -= killed;
    evac->live_bytes -= killed_bytes;
}

void ht_evac_kill_many(ht_evac *evac, size_t count, const ht_handle *handles) {
    if (count <= HT_FEW) {
        kill_each(evac, &evac->map, count, handles);
        return;
    }
    ht_handle_map map = evac->map;
    kill_each(evac, &map, count, handles);
    evac->map = map;
}

void ht_evac_kill(ht_evac *evac, ht_handle handle) {
    ht_evac_kill_many(evac, 1, &handle);
}

/* Holding the dead bytes at live/k moves about k/2 bytes for each byte born. The share of the live
 * bytes works off a mass death over some thirty ticks. */
static size_t automatic_budget(const ht_evac *evac) {
    enum { MOST_MOVES_PER_BIRTH = 32 };
    const size_t moves_per_birth = HT_SHARE_WHOLE * (size_t)2 / (3 * evac->slack + 1) + 1;
    return ht_min(moves_per_birth, MOST_MOVES_PER_BIRTH) * evac->birth_rate_bytes +
           evac->live_bytes / 32 + BLOCK_BYTES;
}

void ht_evac_defragment(ht_evac *evac, size_t budget_bytes) {
    if (evac->unsealed) {
        return;
    }
    /* The rate climbs at a limited pace, so that one large load does not unleash the budget. */
    const size_t ceiling = 2 * evac->birth_rate_bytes + evac->live_bytes / 128 + BLOCK_BYTES;
    evac->birth_rate_bytes = (3 * evac->birth_rate_bytes + ht_min(evac->born_bytes, ceiling)) / 4;
    evac->born_bytes = 0;
    evac->occupancy.tick++;
    if (evac->live == 0) {
        ht_evac_forget_objects(evac);
    }
    size_t budget = budget_bytes == HT_EVAC_AUTO ? automatic_budget(evac) : budget_bytes;
    const size_t tolerated_bytes = evac->live_bytes * evac->slack / HT_SHARE_WHOLE + BLOCK_BYTES;
    for (bool can_go_on = true; can_go_on && budget && evac->dead_bytes > tolerated_bytes;) {
        can_go_on = ht_evac_evacuate_block(evac, &budget);
    }
    ht_block_pool_trim(&evac->block_pool);
    ht_region_trim(&evac->occupancy.tallies, evac->block_pool.count * sizeof(ht_tally));
    ht_region_trim(&evac->live_bits,
                   evac->block_pool.count * evac->words_per_block * sizeof(uint64_t));
    ht_handle_map_trim(&evac->map, evac->live);
    ht_region_trim(&evac->lengths, evac->map.slots.used * sizeof(uint16_t));
}

void ht_evac_clear(ht_evac *evac) {
    ht_handle_map_clear(&evac->map);
    ht_evac_forget_objects(evac);
}

/* ---- Reading ---- */

void ht_evac_get_many(const ht_evac *evac, size_t count, const ht_handle *handles, void **objects) {
    ht_handle_map_resolve(&evac->map, evac->block_pool.bytes.base, HT_BLOCK_UNIT, count, handles,
                          objects);
}

static void visit_rows(const ht_evac *evac, size_t block, ht_visitor visitor, void *context) {
    const ht_tally *tally = tally_of(evac, block);
    const ht_evac_stream *stream = &evac->streams[tally->kind];
    visitor(&(ht_span){.count = stream->block == block ? listed_count(stream) : tally->listed_count,
                       .rows = address_of(evac, block * BLOCK_UNITS),
                       .stride = evac->uniform_bytes,
                       .live = live_bits_of(evac, block)},
            context);
}

/* Objects of mixed sizes seldom share a cache line, so address order would gain them nothing. */
void ht_evac_visit(const ht_evac *evac, ht_visitor visitor, void *context) {
    if (evac->live && !evac->words_per_block) {
        ht_handle_map_visit(&evac->map, evac->block_pool.bytes.base, visitor, context);
    }
    for (size_t block = 0; evac->words_per_block && block < evac->block_pool.count; block++) {
        if (!ht_block_pool_is_free(&evac->block_pool, block)) {
            visit_rows(evac, block, visitor, context);
        }
    }
}

ht_usage ht_evac_usage(const ht_evac *evac) {
    const ht_block_pool *block_pool = &evac->block_pool;
    const ht_region held = {.committed_bytes = ht_block_pool_held_bytes(block_pool)};
    const size_t listing_bytes = (evac->live - evac->large_count) * LISTING_BYTES;
    size_t hole_bytes = (block_pool->count - block_pool->free_count) * BLOCK_BYTES -
                        evac->live_bytes - listing_bytes;
    for (size_t age = 0; age < HT_EVAC_STREAMS; age++) {
        hole_bytes -= evac->streams[age].list - evac->streams[age].top;
    }
    ht_usage usage = ht_usage_of(
        &held, evac->live_bytes, hole_bytes, listing_bytes,
        evac->map.entries.committed_bytes + evac->lengths.committed_bytes +
            evac->live_bits.committed_bytes + evac->occupancy.tallies.committed_bytes +
            block_pool->free_bits.committed_bytes + block_pool->warm_bits.committed_bytes);
    usage.moved_bytes = evac->moved_bytes;
    return usage;
}

static const char *check_objects(const ht_evac *evac, uint64_t *weighted_bytes) {
    const ht_handle_entry *entries = ht_handle_map_entries(&evac->map);
    size_t live_bytes = 0;
    for (size_t slot = 0; slot < evac->map.slots.used; slot++) {
        const size_t block = entries[slot].place / BLOCK_UNITS;
        if (entries[slot].generation & HT_ENTRY_VACANT) {
            continue;
        }
        if (block >= evac->block_pool.count || ht_block_pool_is_free(&evac->block_pool, block)) {
            return "an object lies in a free block";
        }
        if (evac->words_per_block &&
            !ht_bitmap_get(ht_bitmap_words(&evac->live_bits), bit_of(evac, entries[slot].place))) {
            return "a live row's bit is not set";
        }
        live_bytes += length_of(evac, slot, entries[slot].place);
        *weighted_bytes += length_of(evac, slot, entries[slot].place) * (block + 1);
    }
    return live_bytes == evac->live_bytes ? NULL : "the objects and the live bytes disagree";
}

/* Sums weighted by block number notice bytes tallied in the wrong block, and need no memory. */
static const char *check_blocks(const ht_evac *evac, uint64_t weighted_bytes) {
    size_t used_bytes = 0;
    size_t queued = 0;
    for (size_t block = 0; block < evac->block_pool.count; block++) {
        if (ht_block_pool_is_free(&evac->block_pool, block)) {
            continue;
        }
        const ht_tally *tally = tally_of(evac, block);
        const bool is_open = tally->kind < KIND_LARGE && evac->streams[tally->kind].block == block;
        used_bytes += is_open ? filled_bytes(&evac->streams[tally->kind])
                              : tally->filled_units * HT_BLOCK_UNIT;
        weighted_bytes -= tally->live_units * HT_BLOCK_UNIT * (block + 1);
        queued += tally->queue != 0;
        if (evac->words_per_block &&
            ht_bitmap_count(live_bits_of(evac, block), evac->words_per_block * 64) *
                    evac->uniform_bytes !=
                tally->live_units * HT_BLOCK_UNIT) {
            return "a block's tally and its bits disagree";
        }
    }
    if (weighted_bytes) {
        return "a block's tally and its objects disagree";
    }
    if (used_bytes != evac->live_bytes + evac->dead_bytes) {
        return "the blocks and the dead bytes disagree";
    }
    return queued == ht_occupancy_count_queued(&evac->occupancy, evac->block_pool.count)
               ? NULL
               : "a block is missing from its queue";
}

const char *ht_evac_check(const ht_evac *evac) {
    uint64_t weighted_bytes = 0;
    const char *broken = ht_handle_map_check(&evac->map, evac->live);
    broken = broken ? broken : ht_block_pool_check(&evac->block_pool);
    broken = broken ? broken : check_objects(evac, &weighted_bytes);
    return broken ? broken : check_blocks(evac, weighted_bytes);
}
