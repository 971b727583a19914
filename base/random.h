/* Seeded randomness. A stream is named by (seed, entity, tick), never by what was drawn before, so
 * the order in which a backend yields its objects cannot change the world. */
#pragma once

#include <stdint.h>

typedef struct ht_random {
    uint64_t state;
} ht_random;

/* SplitMix64's finaliser. */
static inline uint64_t ht_scramble(uint64_t value) {
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9U;
    value = (value ^ value >> 27) * 0x94D049BB133111EBU;
    return value ^ value >> 31;
}

/* Folds a value into a hash. The order matters. */
static inline uint64_t ht_fold(uint64_t hash, uint64_t value) {
    return ht_scramble(hash * 0x9E3779B97F4A7C15U + value + 1);
}

static inline ht_random ht_random_for(uint64_t seed, uint64_t entity, uint64_t tick) {
    return (ht_random){ht_fold(ht_fold(ht_scramble(seed), entity), tick)};
}

static inline uint64_t ht_random_next(ht_random *random) {
    random->state += 0x9E3779B97F4A7C15U;
    return ht_scramble(random->state);
}

/* From 0 to `bound` - 1. */
static inline uint64_t ht_random_below(ht_random *random, uint64_t bound) {
    __extension__ typedef unsigned __int128 wide;
    return (uint64_t)((wide)ht_random_next(random) * bound >> 64);
}
