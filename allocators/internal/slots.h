/* Generational handles: a slot's number in the low 32 bits and its generation in the next 24.
 *
 * A slot's generation rises with each death, and a slot that has used its last generation is
 * retired, so a stale handle never matches again. Clearing touches no slot: new slots just start
 * above every generation given out so far. Once that would leave them under half
 * their generations, the numbering moves past all the slots ever used and generations start again.
 *
 * A table that cannot grow cannot replace a retired slot. It needs fewer numbers, though, so 7 of
 * their bits go to the generation instead.
 */
#ifndef HT_SLOTS_H
#define HT_SLOTS_H

#include "../backend.h"
#include "region.h"

#ifdef __cplusplus
extern "C" {
#endif

#define HT_LAST_GENERATION 0xFFFFFFU
#define HT_LAST_BOUNDED_GENERATION 0x7FFFFFFEU

enum { HT_NUMBER_BITS = 32, HT_BOUNDED_NUMBER_BITS = 25 };

/* How many handles ahead a batch loop asks for memory. A function that only prefetches must be
 * HT_INLINE: GCC otherwise takes it for one with no effect, and drops the call. */
#define HT_LOOKAHEAD 16

/* A batch loop works on a copy of its table, which the compiler can keep in registers. For this few
 * handles the copy would cost more than the work. */
#define HT_FEW 4

typedef struct ht_slots {
    uint32_t used;         /* slots taken since the last clear, whether live, free or retired */
    uint32_t most_used;    /* under this numbering */
    uint32_t first_number; /* what slot 0 is called in a handle */
    uint32_t first_generation;
    uint32_t top_generation; /* no handle has a higher one */
    uint32_t last_generation;
    uint32_t number_bits;
    uint32_t number_mask;
} ht_slots;

static inline ht_slots ht_slots_make(uint32_t generations) {
    const bool is_limited = generations > 0 && generations < HT_LAST_GENERATION;
    const uint32_t last_generation = is_limited ? generations : HT_LAST_GENERATION;
    const ht_slots slots = {0, 0, 0, 1, 1, last_generation, HT_NUMBER_BITS, UINT32_MAX};
    return slots;
}

static inline void ht_slots_set_number_bits(ht_slots *slots, uint32_t bits) {
    slots->number_bits = bits;
    slots->number_mask = UINT32_MAX >> (32 - bits);
}

/* Runs a batch loop over a local copy of `slots`, compiled once for each layout of a handle, so
 * that the shift and the mask are constants. */
#define HT_WITH_CONSTANT_LAYOUT(slots, loop)                                                       \
    if ((slots).number_bits == HT_NUMBER_BITS) {                                                   \
        ht_slots_set_number_bits(&(slots), HT_NUMBER_BITS);                                        \
        loop;                                                                                      \
    } else {                                                                                       \
        ht_slots_set_number_bits(&(slots), HT_BOUNDED_NUMBER_BITS);                                \
        loop;                                                                                      \
    }

/* For a table that never has more than `capacity` slots. Clearing needs numbers to spare, so a
 * very large one keeps them all. */
static inline ht_slots ht_slots_make_bounded(uint32_t generations, size_t capacity) {
    ht_slots slots = ht_slots_make(generations);
    if (!generations && capacity < ((size_t)1 << HT_BOUNDED_NUMBER_BITS) / 4) {
        ht_slots_set_number_bits(&slots, HT_BOUNDED_NUMBER_BITS);
        slots.last_generation = HT_LAST_BOUNDED_GENERATION;
    }
    return slots;
}

/* How many slots there can be. */
static inline size_t ht_slots_limit(const ht_slots *slots) {
    return slots->number_mask - 1 - slots->first_number;
}

static inline ht_handle ht_slots_handle(const ht_slots *slots, uint32_t slot, uint32_t generation) {
    return (ht_handle)generation << slots->number_bits | (slots->first_number + slot);
}

/* The slot that a handle names. It exists only if it is below `used`. */
static inline uint32_t ht_slots_slot(const ht_slots *slots, ht_handle handle) {
    return ((uint32_t)handle & slots->number_mask) - slots->first_number;
}

/* For a table that is not bounded. */
static inline uint32_t ht_handle_generation(ht_handle handle) {
    return (uint32_t)(handle >> HT_NUMBER_BITS);
}

static inline uint64_t ht_slots_generation(const ht_slots *slots, ht_handle handle) {
    return handle >> slots->number_bits;
}

/* Raises a dead slot's generation. Returns false if the slot must now be retired. */
static inline bool ht_slots_age(ht_slots *slots, uint32_t *generation) {
    const uint32_t next = *generation + 1;
    *generation = next;
    slots->top_generation = next > slots->top_generation ? next : slots->top_generation;
    return next <= slots->last_generation;
}

static inline void ht_slots_clear(ht_slots *slots) {
    slots->most_used = slots->used > slots->most_used ? slots->used : slots->most_used;
    slots->used = 0;
    slots->top_generation++;
    if (slots->top_generation > slots->last_generation / 2) {
        slots->first_number += slots->most_used;
        slots->most_used = 0;
        slots->top_generation = 1;
    }
    slots->first_generation = slots->top_generation;
}

#ifdef __cplusplus
}
#endif

#endif
