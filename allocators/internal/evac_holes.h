/* The holes that deaths leave, listed by size class for newborns to fill.
 *
 * A hole keeps its handle slot, and the newborn takes both. The block's list of slots then stays
 * true, and a walk over the slots goes through memory in order. The lists are linked through the
 * holes themselves, both ways, so that those of a block can be taken off to evacuate it. */
#ifndef HT_EVAC_HOLES_H
#define HT_EVAC_HOLES_H

#include "evac_blocks.h"

#define NO_HOLE UINT32_MAX

/* Where in a hole each link is. The first hole of a list has no valid earlier one. */
enum { LATER_LINK = 0, EARLIER_LINK = sizeof(uint32_t) };

/* Each length up to 256 bytes is a class. Above that, each doubling has sixteen. */
static inline size_t class_shift(size_t bytes) {
    return (size_t)HT_HIGHEST_BIT((bytes - 1) | 128) - 4;
}

static inline size_t class_of(size_t bytes) {
    return ((bytes - 1) >> class_shift(bytes)) + 16 * (class_shift(bytes) - 3);
}

static inline size_t round_to_class(size_t bytes) {
    return ht_round_up(bytes, (size_t)1 << class_shift(bytes));
}

static inline unsigned char *hole_at(const ht_evac *evac, uint32_t slot) {
    return address_of(evac, ht_handle_map_entries(&evac->map)[slot].place);
}

static inline uint32_t read_link(const ht_evac *evac, uint32_t slot, size_t link) {
    uint32_t other = 0;
    memcpy(&other, hole_at(evac, slot) + link, sizeof other);
    return other;
}

static inline void write_link(const ht_evac *evac, uint32_t slot, size_t link, uint32_t other) {
    memcpy(hole_at(evac, slot) + link, &other, sizeof other);
}

static inline void add_hole(ht_evac *evac, uint32_t slot, size_t bytes) {
    uint32_t *first = &evac->first_holes[class_of(bytes)];
    write_link(evac, *first == NO_HOLE ? slot : *first, EARLIER_LINK, slot);
    write_link(evac, slot, LATER_LINK, *first);
    *first = slot;
    evac->hole_count++;
}

/* Takes the newest hole of the length's class, or else of the next. In a buffer only the very
 * length will do, since more would use up the capacity that was promised to other objects. */
static inline uint32_t take_hole(ht_evac *evac, size_t bytes) {
    uint32_t *first = &evac->first_holes[class_of(bytes)];
    first += *first == NO_HOLE;
    const uint32_t slot = *first;
    if (slot == NO_HOLE ||
        (evac->block_pool.bytes.is_borrowed && small_length(evac, slot) != bytes)) {
        return NO_HOLE;
    }
    *first = read_link(evac, slot, LATER_LINK);
    evac->hole_count--;
    return slot;
}

/* Leaves the hole as dead space until its block is evacuated, and frees its slot. */
static inline void abandon_hole(ht_evac *evac, uint32_t slot) {
    uint32_t *first = &evac->first_holes[class_of(small_length(evac, slot))];
    const uint32_t later = read_link(evac, slot, LATER_LINK);
    if (*first == slot) {
        *first = later;
    } else {
        const uint32_t earlier = read_link(evac, slot, EARLIER_LINK);
        write_link(evac, earlier, LATER_LINK, later);
        write_link(evac, later == NO_HOLE ? slot : later, EARLIER_LINK, earlier);
    }
    evac->hole_count--;
    ht_handle_map_unpark(&evac->map, slot);
}

#endif
