/* Generational handles: a slot's number in the low 32 bits and its generation in the next 24.
 *
 * A slot's generation rises with each death, and a slot that has used its last generation is
 * retired, so a stale handle never matches again. Clearing touches no slot: new slots just start
 * above every generation given out so far. Once that would leave them under half
 * their generations, the numbering moves past all the slots ever used and generations start again.
 */
#ifndef HT_SLOTS_H
#define HT_SLOTS_H

#include "backend.h"
#include "region.h"

#ifdef __cplusplus
extern "C" {
#endif

#define HT_LAST_GENERATION 0xFFFFFFU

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
} ht_slots;

static inline ht_slots ht_slots_make(uint32_t generations) {
    const bool is_limited = generations > 0 && generations < HT_LAST_GENERATION;
    const ht_slots slots = {0, 0, 0, 1, 1, is_limited ? generations : HT_LAST_GENERATION};
    return slots;
}

/* How many slots there can be. */
static inline size_t ht_slots_limit(const ht_slots *slots) {
    return UINT32_MAX - 1 - slots->first_number;
}

static inline ht_handle ht_slots_handle(const ht_slots *slots, uint32_t slot, uint32_t generation) {
    return (ht_handle)generation << 32 | (slots->first_number + slot);
}

/* The slot that a handle names. It exists only if it is below `used`. */
static inline uint32_t ht_slots_slot(const ht_slots *slots, ht_handle handle) {
    return (uint32_t)handle - slots->first_number;
}

static inline uint32_t ht_handle_generation(ht_handle handle) {
    return (uint32_t)(handle >> 32);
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
