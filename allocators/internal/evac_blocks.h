/* What evac's files share. No part of the library's interface. */
#ifndef HT_EVAC_BLOCKS_H
#define HT_EVAC_BLOCKS_H

#include "bitmap.h"
#include "block.h"
#include "evac_state.h"

#include <string.h>

#define BLOCK_BYTES HT_EVAC_BLOCK_BYTES
#define BLOCK_UNITS (BLOCK_BYTES / HT_BLOCK_UNIT)
#define LARGEST_SMALL_BYTES (BLOCK_BYTES / 2)
#define LISTING_BYTES sizeof(uint32_t)
#define NO_PLACE UINT32_MAX

/* A tally's kind is the stream that filled its block, or one of these. */
enum { KIND_LARGE = HT_EVAC_STREAMS, KIND_LARGE_REST };

/* Both return HT_NO_BLOCK or false without room, and may move the region. */
uint32_t ht_evac_take_blocks(ht_evac *evac, size_t count, uint8_t kind);
bool ht_evac_renew_stream(ht_evac *evac, ht_evac_stream *stream);

/* Changes how many blocks a large object has, if those that it needs are free. */
bool ht_evac_resize_run(ht_evac *evac, size_t first, size_t old_count, size_t count);

/* Finishes the block in hand, or the best one. Returns false if it could not. A block with nothing
 * alive needs no budget. */
bool ht_evac_evacuate_block(ht_evac *evac, size_t *budget);

/* In a buffer, evacuates until `count` blocks can be taken. */
bool ht_evac_secure_blocks(ht_evac *evac, size_t count);

/* For a block whose live bytes have fallen through its floor. */
void ht_evac_attend(ht_evac *evac, uint32_t block);
void ht_evac_forget_objects(ht_evac *evac);

static inline ht_tally *tally_of(const ht_evac *evac, size_t block) {
    return ht_occupancy_tally(&evac->occupancy, block);
}

static inline uint16_t *lengths(const ht_evac *evac) {
    return (uint16_t *)(void *)evac->lengths.base;
}

static inline size_t small_length(const ht_evac *evac, size_t slot) {
    return evac->uniform_bytes ? evac->uniform_bytes : lengths(evac)[slot] * HT_BLOCK_UNIT;
}

static inline size_t length_of(const ht_evac *evac, size_t slot, size_t place) {
    const size_t bytes = small_length(evac, slot);
    return bytes ? bytes : tally_of(evac, place / BLOCK_UNITS)->live_units * HT_BLOCK_UNIT;
}

static inline void set_length(const ht_evac *evac, size_t slot, size_t bytes) {
    if (!evac->uniform_bytes) {
        lengths(evac)[slot] = bytes > LARGEST_SMALL_BYTES ? 0 : (uint16_t)(bytes / HT_BLOCK_UNIT);
    }
}

static inline unsigned char *address_of(const ht_evac *evac, size_t place) {
    return evac->block_pool.bytes.base + place * HT_BLOCK_UNIT;
}

/* The bit of the row at `place`. */
static inline size_t bit_of(const ht_evac *evac, size_t place) {
    return place / BLOCK_UNITS * evac->words_per_block * 64 +
           (size_t)(place % BLOCK_UNITS * evac->row_reciprocal >> 32);
}

static inline void note_rows(const ht_evac *evac, size_t place, size_t count) {
    if (evac->words_per_block) {
        const size_t first = bit_of(evac, place);
        ht_bitmap_set_range(ht_bitmap_words(&evac->live_bits), first, first + count);
    }
}

static inline const uint64_t *live_bits_of(const ht_evac *evac, size_t block) {
    return ht_bitmap_words(&evac->live_bits) + block * evac->words_per_block;
}

/* One past the block's list of slots, which runs downward. */
static inline const uint32_t *list_end_of(const ht_evac *evac, size_t block) {
    return (const uint32_t *)(void *)address_of(evac, (block + 1) * BLOCK_UNITS);
}

static inline size_t listed_count(const ht_evac_stream *stream) {
    return ((stream->block + (size_t)1) * BLOCK_BYTES - stream->list) / LISTING_BYTES;
}

static inline size_t blocks_for(size_t bytes) {
    return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES;
}

static inline size_t filled_bytes(const ht_evac_stream *stream) {
    return stream->top - stream->block * BLOCK_BYTES;
}

static inline bool fits(const ht_evac_stream *stream, size_t bytes) {
    return bytes + LISTING_BYTES <= stream->list - stream->top;
}

/* Returns the object's place. The caller adds it to the block's tally. */
static inline uint32_t bump(ht_evac_stream *stream, unsigned char *base, size_t bytes,
                            uint32_t slot) {
    stream->list -= LISTING_BYTES;
    memcpy(base + stream->list, &slot, LISTING_BYTES);
    stream->top += bytes;
    return (uint32_t)((stream->top - bytes) / HT_BLOCK_UNIT);
}

static inline void vacate(ht_evac *evac, uint32_t place, size_t bytes) {
    ht_tally *tally = tally_of(evac, place / BLOCK_UNITS);
    tally->live_units -= (uint32_t)(bytes / HT_BLOCK_UNIT);
    evac->dead_bytes += bytes;
    if (HT_EXPECT(tally->live_units < tally->floor_units, 0)) {
        ht_evac_attend(evac, (uint32_t)(place / BLOCK_UNITS));
    }
}

#endif
