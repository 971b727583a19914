#include "evac.h"

#include "internal/evac_holes.h"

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
    evac->map.slots.last_generation =
        (uint32_t)ht_min(evac->map.slots.last_generation, HT_ENTRY_PARKED - 2);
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

/* ---- Deaths ---- */

/* Returns its length. */
HT_INLINE size_t kill_one(ht_evac *evac, ht_handle_entry *entry, uint32_t slot) {
    const uint32_t place = entry->place;
    const size_t bytes = length_of(evac, slot, place);
    if (evac->words_per_block) {
        ht_bitmap_unset(ht_bitmap_words(&evac->live_bits), bit_of(evac, place));
    }
    if (bytes > LARGEST_SMALL_BYTES || place / BLOCK_UNITS == evac->victim) {
        ht_handle_map_revoke(&evac->map, entry);
    } else if (ht_handle_map_park(&evac->map, entry)) {
        add_hole(evac, slot, bytes);
    }
    vacate(evac, place, bytes);
    return bytes;
}

void ht_evac_kill_many(ht_evac *evac, size_t count, const ht_handle *handles) {
    const ht_handle_map map = evac->map;
    size_t killed = 0;
    size_t killed_bytes = 0;
    for (size_t index = 0; index < count; index++) {
        const ht_handle_entry *soon = ht_handle_map_peek(&map, handles + index, count - index);
        if (soon) {
            HT_PREFETCH_TO_WRITE(address_of(evac, soon->place));
            HT_PREFETCH_TO_READ(
                evac->uniform_bytes ? NULL : &lengths(evac)[soon - ht_handle_map_entries(&map)]);
        }
        ht_handle_entry *entry = ht_handle_map_find(&map, handles[index]);
        if (entry) {
            killed_bytes += kill_one(evac, entry, ht_slots_slot(&map.slots, handles[index]));
            killed++;
        }
    }
    evac->live -= killed;
    evac->live_bytes -= killed_bytes;
}

void ht_evac_kill(ht_evac *evac, ht_handle handle) {
    ht_evac_kill_many(evac, 1, &handle);
}

/* Holding the dead bytes at live/k moves about k/2 bytes for each byte of fresh space. The share of
 * the live bytes works off a mass death over some thirty ticks. */
static size_t automatic_budget(const ht_evac *evac) {
    enum { MOST_MOVES_PER_BIRTH = 32 };
    const size_t moves_per_birth = HT_SHARE_WHOLE * (size_t)2 / (3 * evac->slack + 1) + 1;
    return ht_min(moves_per_birth, MOST_MOVES_PER_BIRTH) * evac->birth_rate_bytes +
           evac->live_bytes / 32 + BLOCK_BYTES;
}

/* A hole that kept a closed slot would stop the table from shrinking. */
static void trim_handles(ht_evac *evac) {
    const uint32_t closed_before = evac->map.closed_from;
    ht_handle_map_trim(&evac->map, evac->live);
    if (evac->map.closed_from && evac->map.closed_from != closed_before) {
        for (uint32_t slot = evac->map.closed_from; slot < evac->map.slots.used; slot++) {
            if (ht_handle_map_entries(&evac->map)[slot].generation & HT_ENTRY_PARKED) {
                abandon_hole(evac, slot);
            }
        }
    }
    ht_region_trim(&evac->lengths, evac->map.slots.used * sizeof(uint16_t));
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
    if (evac->live == 0 && evac->dead_bytes) {
        ht_evac_clear(evac);
    }
    size_t budget = budget_bytes == HT_EVAC_AUTO ? automatic_budget(evac) : budget_bytes;
    /* Holes as young as this tick's may yet be filled. */
    const size_t young_bytes = evac->dead_bytes - ht_min(evac->idle_bytes, evac->dead_bytes);
    const size_t tolerated_bytes =
        evac->live_bytes * evac->slack / HT_SHARE_WHOLE + BLOCK_BYTES + young_bytes;
    while (evac->dead_bytes > tolerated_bytes && ht_evac_evacuate_block(evac, &budget)) {
    }
    evac->idle_bytes = evac->dead_bytes;
    ht_block_pool_trim(&evac->block_pool);
    ht_region_trim(&evac->occupancy.tallies, evac->block_pool.count * sizeof(ht_tally));
    ht_region_trim(&evac->live_bits,
                   evac->block_pool.count * evac->words_per_block * sizeof(uint64_t));
    trim_handles(evac);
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

static size_t count_listed(const ht_evac *evac, size_t block) {
    const ht_tally *tally = tally_of(evac, block);
    const ht_evac_stream *stream = &evac->streams[tally->kind];
    return stream->block == block ? listed_count(stream) : tally->listed_count;
}

static void visit_rows(const ht_evac *evac, size_t block, ht_visitor visitor, void *context) {
    visitor(&(ht_span){.count = count_listed(evac, block),
                       .rows = address_of(evac, block * BLOCK_UNITS),
                       .stride = evac->uniform_bytes,
                       .live = live_bits_of(evac, block)},
            context);
}

/* Goes from the newest listing to the oldest, and so down through the block. A slot that was used
 * twice in it is met again above the last object, and is passed over then. */
static void visit_listed(const ht_evac *evac, size_t block, ht_visitor visitor, void *context) {
    enum { OBJECTS_AT_ONCE = 256 };
    const ht_handle_entry *entries = ht_handle_map_entries(&evac->map);
    const uint32_t *end = list_end_of(evac, block);
    void *objects[OBJECTS_AT_ONCE];
    size_t last_offset = BLOCK_UNITS;
    for (const uint32_t *next = end - count_listed(evac, block); next < end;) {
        size_t count = 0;
        for (; next < end && count < OBJECTS_AT_ONCE; next++) {
            const bool is_live =
                *next < evac->map.slots.used && !(entries[*next].generation & HT_ENTRY_VACANT);
            if (is_live && entries[*next].place - block * BLOCK_UNITS < last_offset) {
                last_offset = entries[*next].place % BLOCK_UNITS;
                objects[count++] = address_of(evac, entries[*next].place);
            }
        }
        visitor(&(ht_span){.count = count, .pointers = objects}, context);
    }
}

/* Where sizes vary, the handle table is the quickest way through, unless most of it is empty. */
void ht_evac_visit(const ht_evac *evac, ht_visitor visitor, void *context) {
    if (!evac->words_per_block && evac->live > evac->map.slots.used / 4) {
        ht_handle_map_visit(&evac->map, evac->block_pool.bytes.base, visitor, context);
        return;
    }
    for (size_t block = 0; block < evac->block_pool.count; block++) {
        if (ht_block_pool_is_free(&evac->block_pool, block)) {
            continue;
        }
        if (evac->words_per_block) {
            visit_rows(evac, block, visitor, context);
        } else if (tally_of(evac, block)->kind == KIND_LARGE) {
            visitor(&(ht_span){.count = 1, .rows = address_of(evac, block * BLOCK_UNITS)}, context);
        } else if (tally_of(evac, block)->kind != KIND_LARGE_REST) {
            visit_listed(evac, block, visitor, context);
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
