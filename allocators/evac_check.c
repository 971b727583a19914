#include "evac.h"

#include "internal/evac_holes.h"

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

static const char *check_holes(const ht_evac *evac) {
    const ht_handle_entry *entries = ht_handle_map_entries(&evac->map);
    size_t parked = 0;
    size_t listed = 0;
    for (size_t slot = 0; slot < evac->map.slots.used; slot++) {
        parked += (entries[slot].generation & HT_ENTRY_PARKED) != 0;
    }
    for (size_t size_class = 0; size_class < HT_EVAC_SIZE_CLASSES; size_class++) {
        uint32_t earlier = NO_HOLE;
        for (uint32_t slot = evac->first_holes[size_class]; slot != NO_HOLE;
             earlier = slot, slot = read_link(evac, slot, LATER_LINK)) {
            if (++listed > parked || slot >= evac->map.slots.used ||
                !(entries[slot].generation & HT_ENTRY_PARKED) ||
                ht_block_pool_is_free(&evac->block_pool, entries[slot].place / BLOCK_UNITS) ||
                class_of(small_length(evac, slot)) != size_class ||
                (earlier != NO_HOLE && read_link(evac, slot, EARLIER_LINK) != earlier)) {
                return "a list of holes is broken, as by a write to a dead object";
            }
        }
    }
    return listed == parked && listed == evac->hole_count ? NULL : "a hole is on no list";
}

const char *ht_evac_check(const ht_evac *evac) {
    uint64_t weighted_bytes = 0;
    const char *broken = ht_handle_map_check(&evac->map, evac->live);
    broken = broken ? broken : ht_block_pool_check(&evac->block_pool);
    broken = broken ? broken : check_objects(evac, &weighted_bytes);
    broken = broken ? broken : check_holes(evac);
    return broken ? broken : check_blocks(evac, weighted_bytes);
}
