/* The life of a block: filled by a stream, thinned by deaths, refilled or evacuated, and freed. */
#include "internal/evac_holes.h"

/* What reading one slot number from a block's list takes from the budget. */
enum { STEP_COST_BYTES = 8 };

void ht_evac_forget_objects(ht_evac *evac) {
    for (size_t age = 0; age < HT_EVAC_STREAMS; age++) {
        evac->streams[age] = (ht_evac_stream){.block = HT_NO_BLOCK};
    }
    memset(evac->first_holes, 0xFF, sizeof evac->first_holes);
    evac->hole_count = 0;
    ht_block_pool_give_all(&evac->block_pool);
    evac->occupancy.busy_queues = 0;
    evac->victim = HT_NO_BLOCK;
    evac->live = 0;
    evac->large_count = 0;
    evac->live_bytes = 0;
    evac->dead_bytes = 0;
    evac->idle_bytes = 0;
    evac->unsealed = 0;
}

/* Starts the tallies of blocks just taken, or gives them back if there is no room for that. */
static bool start_tallies(ht_evac *evac, size_t first, size_t count, uint8_t kind) {
    const size_t bit_bytes = evac->words_per_block * sizeof(uint64_t);
    if (!ht_region_commit(&evac->occupancy.tallies, evac->block_pool.count * sizeof(ht_tally)) ||
        !ht_region_commit(&evac->live_bits, evac->block_pool.count * bit_bytes)) {
        ht_block_pool_give(&evac->block_pool, first, count);
        return false;
    }
    if (bit_bytes) {
        memset(evac->live_bits.base + first * bit_bytes, 0, count * bit_bytes);
    }
    for (size_t block = first; block < first + count; block++) {
        *tally_of(evac, block) = (ht_tally){.floor_units = kind == KIND_LARGE,
                                            .kind = block == first ? kind : KIND_LARGE_REST};
    }
    return true;
}

uint32_t ht_evac_take_blocks(ht_evac *evac, size_t count, uint8_t kind) {
    const uint32_t first = ht_block_pool_take(&evac->block_pool, count);
    return first != HT_NO_BLOCK && start_tallies(evac, first, count, kind) ? first : HT_NO_BLOCK;
}

bool ht_evac_resize_run(ht_evac *evac, size_t first, size_t old_count, size_t count) {
    if (count <= old_count) {
        ht_block_pool_give(&evac->block_pool, first + count, old_count - count);
        return true;
    }
    const size_t added = count - old_count;
    return ht_evac_secure_blocks(evac, added) &&
           ht_block_pool_take_at(&evac->block_pool, first + old_count, added) &&
           start_tallies(evac, first + old_count, added, KIND_LARGE_REST);
}

bool ht_evac_renew_stream(ht_evac *evac, ht_evac_stream *stream) {
    const uint32_t block = ht_evac_take_blocks(evac, 1, (uint8_t)(stream - evac->streams));
    if (block == HT_NO_BLOCK) {
        return false;
    }
    if (stream->block != HT_NO_BLOCK) {
        ht_tally *full = tally_of(evac, stream->block);
        full->filled_units = (uint32_t)(filled_bytes(stream) / HT_BLOCK_UNIT);
        full->listed_count = (uint32_t)listed_count(stream);
        full->filled_tick = evac->occupancy.tick;
        ht_occupancy_file(&evac->occupancy, stream->block);
    }
    *stream = (ht_evac_stream){block * BLOCK_BYTES, (block + (size_t)1) * BLOCK_BYTES, block};
    return true;
}

void ht_evac_attend(ht_evac *evac, uint32_t block) {
    const ht_tally *tally = tally_of(evac, block);
    size_t count = 1;
    if (tally->kind == KIND_LARGE) {
        count = blocks_for(tally->filled_units * HT_BLOCK_UNIT);
        evac->large_count--;
    } else if (block == evac->victim) {
        evac->victim = HT_NO_BLOCK;
    } else {
        ht_occupancy_file(&evac->occupancy, block);
        return;
    }
    evac->dead_bytes -= tally->filled_units * HT_BLOCK_UNIT;
    ht_block_pool_give(&evac->block_pool, block, count);
}

/* ---- Evacuating ---- */

enum { LISTINGS_AT_ONCE = 256, OBJECTS_AHEAD = 8, WRITE_AHEAD_BYTES = 1024 };

HT_INLINE void prefetch_lines(const unsigned char *start) {
    HT_UNROLL(6)
    for (size_t line = 0; line < 6; line++) {
        HT_PREFETCH_TO_READ(start + 64 * line);
    }
}

/* A block lists every object that was ever put in it. Keeps the slots that still point there; one
 * that was reused within the block comes twice. */
static size_t find_survivors(const ht_evac *evac, size_t count, uint32_t *slots) {
    const ht_handle_entry *entries = ht_handle_map_entries(&evac->map);
    const uint32_t *list = list_end_of(evac, evac->victim) - evac->victim_cursor;
    size_t found = 0;
    for (size_t index = 1; index <= count; index++) {
        const uint32_t slot = *(list - index);
        const bool exists = slot < evac->map.slots.used;
        const ht_handle_entry entry = entries[exists ? slot : 0];
        slots[found] = slot;
        found += (size_t)(exists & !(entry.generation & HT_ENTRY_VACANT) &
                          (entry.place / BLOCK_UNITS == evac->victim));
    }
    for (size_t index = 0; index < found; index++) {
        HT_PREFETCH_TO_READ(address_of(evac, entries[slots[index]].place));
        if (!evac->uniform_bytes) {
            HT_PREFETCH_TO_READ(&lengths(evac)[slots[index]]);
        }
    }
    return found;
}

/* Objects that lie end to end and will do so again, waiting to be copied together. */
typedef struct {
    uint32_t from;
    uint32_t to;
    size_t bytes;
} pending_copy;

static inline void flush_copy(const ht_evac *evac, pending_copy *waiting) {
    if (waiting->bytes) {
        memcpy(address_of(evac, waiting->to), address_of(evac, waiting->from), waiting->bytes);
        tally_of(evac, waiting->to / BLOCK_UNITS)->live_units +=
            (uint32_t)(waiting->bytes / HT_BLOCK_UNIT);
        waiting->bytes = 0;
    }
}

/* Moves the victim's live rows, `most` at most. The stream has room for that many. */
HT_INLINE size_t move_each_row(ht_evac *evac, ht_evac_stream *stream, size_t most, size_t bytes) {
    unsigned char *base = evac->block_pool.bytes.base;
    const unsigned char *rows = base + evac->victim * BLOCK_BYTES;
    const uint32_t *list_end = list_end_of(evac, evac->victim);
    ht_handle_entry *entries = ht_handle_map_entries(&evac->map);
    uint64_t *words = ht_bitmap_words(&evac->live_bits) + evac->victim * evac->words_per_block;
    const size_t word_count = evac->words_per_block;
    ht_evac_stream local = *stream;
    size_t moved = 0;
    for (size_t word = 0; word < word_count && moved < most; word++) {
        uint64_t bits = words[word];
        for (; bits && moved < most; bits &= bits - 1, moved++) {
            const size_t row = word * 64 + (size_t)HT_LOWEST_BIT(bits);
            const uint32_t slot = *(list_end - 1 - row);
            memcpy(base + local.top, rows + row * bytes, bytes);
            entries[slot].place = bump(&local, base, bytes, slot);
        }
        words[word] = bits;
    }
    note_rows(evac, stream->top / HT_BLOCK_UNIT, moved);
    *stream = local;
    return moved;
}

/* The bits say which rows are alive, so nothing is read of the dead ones. */
static bool move_rows(ht_evac *evac, size_t *budget) {
    const size_t bytes = evac->uniform_bytes;
    ht_evac_stream *stream = &evac->streams[HT_EVAC_SURVIVOR];
    while (evac->victim != HT_NO_BLOCK) {
        if (!*budget || (!fits(stream, bytes) && !ht_evac_renew_stream(evac, stream))) {
            return false;
        }
        const size_t most = ht_min((stream->list - stream->top) / (bytes + LISTING_BYTES),
                                   (*budget - 1) / bytes + 1);
        size_t moved = 0;
        HT_WITH_CONSTANT_SIZE(size, bytes, moved = size * move_each_row(evac, stream, most, size))
        tally_of(evac, stream->block)->live_units += (uint32_t)(moved / HT_BLOCK_UNIT);
        vacate(evac, (uint32_t)(evac->victim * BLOCK_UNITS), moved);
        evac->moved_bytes += moved;
        *budget -= ht_min(*budget, moved);
    }
    return true;
}

/* Returns false if the budget or the blocks ran out first. */
static bool move_survivors(ht_evac *evac, size_t count, const uint32_t *slots, size_t *budget) {
    const uint32_t victim = evac->victim;
    ht_evac_stream *stream = &evac->streams[HT_EVAC_SURVIVOR];
    ht_handle_entry *entries = ht_handle_map_entries(&evac->map);
    pending_copy waiting = {0};
    size_t moved = 0;
    size_t index = 0;
    for (; index < count && moved < *budget; index++) {
        ht_handle_entry *entry = &entries[slots[index]];
        const size_t bytes = small_length(evac, slots[index]);
        if (index + OBJECTS_AHEAD < count) {
            prefetch_lines(address_of(evac, entries[slots[index + OBJECTS_AHEAD]].place) + 64);
        }
        if (entry->place / BLOCK_UNITS != victim) {
            continue;
        }
        if (!fits(stream, bytes) || entry->place != waiting.from + waiting.bytes / HT_BLOCK_UNIT) {
            flush_copy(evac, &waiting);
            if (!fits(stream, bytes) && !ht_evac_renew_stream(evac, stream)) {
                break;
            }
        }
        prefetch_lines(evac->block_pool.bytes.base + stream->top + WRITE_AHEAD_BYTES);
        if (!waiting.bytes) {
            waiting = (pending_copy){entry->place, (uint32_t)(stream->top / HT_BLOCK_UNIT), 0};
        }
        entry->place = bump(stream, evac->block_pool.bytes.base, bytes, slots[index]);
        waiting.bytes += bytes;
        moved += bytes;
    }
    flush_copy(evac, &waiting);
    vacate(evac, (uint32_t)(victim * BLOCK_UNITS), moved);
    evac->moved_bytes += moved;
    *budget -= ht_min(*budget, moved);
    return index == count;
}

static bool is_hole_in_victim(const ht_evac *evac, uint32_t slot) {
    const ht_handle_entry *entries = ht_handle_map_entries(&evac->map);
    return slot < evac->map.slots.used && entries[slot].generation & HT_ENTRY_PARKED &&
           entries[slot].place / BLOCK_UNITS == evac->victim;
}

/* No newborn goes into the victim from here on. Its slots are freed from the last to the first, so
 * that they are taken again in order. */
static void condemn(ht_evac *evac, uint32_t block) {
    ht_tally *tally = tally_of(evac, block);
    const uint32_t *list = list_end_of(evac, block) - tally->listed_count;
    evac->victim = block;
    evac->victim_cursor = 0;
    for (size_t index = 0; evac->hole_count && index < tally->listed_count; index++) {
        if (is_hole_in_victim(evac, list[index])) {
            abandon_hole(evac, list[index]);
        }
    }
    tally->floor_units = 1;
    if (!tally->live_units) {
        ht_evac_attend(evac, block);
    }
}

bool ht_evac_evacuate_block(ht_evac *evac, size_t *budget) {
    if (evac->victim == HT_NO_BLOCK) {
        const uint32_t block = ht_occupancy_choose(&evac->occupancy, *budget != 0);
        if (block == HT_NO_BLOCK) {
            return false;
        }
        condemn(evac, block);
    }
    if (evac->words_per_block) {
        return move_rows(evac, budget);
    }
    while (evac->victim != HT_NO_BLOCK) {
        uint32_t slots[LISTINGS_AT_ONCE];
        const size_t listed = tally_of(evac, evac->victim)->listed_count - evac->victim_cursor;
        const size_t count = ht_min(listed, LISTINGS_AT_ONCE);
        if (!*budget || !move_survivors(evac, find_survivors(evac, count, slots), slots, budget)) {
            return false;
        }
        evac->victim_cursor += count;
        *budget -= ht_min(*budget, count * STEP_COST_BYTES);
    }
    return true;
}

/* In a buffer one block must stay free, or nothing could ever be evacuated again. */
bool ht_evac_secure_blocks(ht_evac *evac, size_t count) {
    size_t budget = SIZE_MAX;
    while (evac->block_pool.bytes.is_borrowed && ht_block_pool_room(&evac->block_pool) <= count) {
        if (!ht_evac_evacuate_block(evac, &budget)) {
            return false;
        }
    }
    return true;
}
