#include "harness/program/inside/stacks/stack_cache.h"

#include "base/text.h"

#include <string.h>

enum { TABLE_BITS = 17, POOL_WORDS = 1 << 22, MOST_PROBES = 8, MOST_HOPS = 32, VALUE_BITS = 48 };

/* A check has a slot's distance from the start, in words, above the value that it must hold. */
typedef struct {
    size_t count;
    uint64_t checks[2 * HT_DEEPEST_WALK];
    bool is_unfit; /* for the cache */
} slot_notes;

/* It never changes once the table points at it. */
typedef struct {
    uint64_t key;
    uint64_t digest;
    uint64_t check_count;
    uint64_t checks[];
} cached_stack;

static _Atomic uint32_t table[1 << TABLE_BITS]; /* places in the pool, or 0 */
static uint64_t pool[POOL_WORDS];
static atomic_size_t pool_used = 1;

static void note_slot(slot_notes *notes, const uintptr_t *base, const uintptr_t *slot) {
    const uint64_t distance = (uint64_t)(slot - base);
    notes->is_unfit |= distance >> (64 - VALUE_BITS) || *slot >> VALUE_BITS;
    notes->checks[notes->count++] = distance << VALUE_BITS | *slot;
}

static size_t walk(ht_walker start, void **addresses, slot_notes *notes) {
    ht_walker walker = start;
    for (size_t count = 0;;) {
        const ht_walker inner = walker;
        addresses[count++] = *(void *const *)walker.return_slot;
        note_slot(notes, start.pointer_slot, walker.return_slot);
        const ht_frame_kind kind =
            count < HT_DEEPEST_WALK ? ht_walk_out(&walker) : HT_FRAME_OUTERMOST;
        if (kind == HT_FRAME_POINTED) {
            note_slot(notes, start.pointer_slot, inner.pointer_slot);
        } else if (kind != HT_FRAME_FIXED) {
            notes->is_unfit |= kind == HT_FRAME_UNSEEN;
            return kind == HT_FRAME_OUTERMOST ? count : 0;
        }
    }
}

size_t ht_walk_stack(ht_walker start, void **addresses) {
    return walk(start, addresses, &(slot_notes){0});
}

/* Every frame counts, with its place. No product waits for another, which makes this quick. */
uint64_t ht_stack_digest(void *const *addresses, size_t count) {
    const uint64_t odd = 0x9E3779B97F4A7C15;
    uint64_t digest = 0;
    uint64_t salt = 0;
    for (size_t index = 0; index < count; index++) {
        salt += odd;
        const __uint128_t product = (__uint128_t)((uintptr_t)addresses[index] ^ salt) * odd;
        digest += (uint64_t)product ^ (uint64_t)(product >> 64);
    }
    return digest | (uint64_t)1 << 63;
}

/* Returns the key's stack; or NULL, and then any free place for it. */
static const cached_stack *find(uint64_t key, _Atomic uint32_t **free_place) {
    for (size_t probe = 0; probe < MOST_PROBES; probe++) {
        _Atomic uint32_t *place =
            &table[(ht_hash_to_bits(key, TABLE_BITS) + probe) % HT_LENGTH(table)];
        const uint32_t at = *place;
        if (!at) {
            *free_place = place;
            break;
        }
        if (pool[at] == key) {
            return (const cached_stack *)&pool[at];
        }
    }
    return NULL;
}

__attribute__((noinline)) static uint64_t walk_and_keep(ht_walker start, uint64_t key,
                                                        _Atomic uint32_t *place) {
    void *addresses[HT_DEEPEST_WALK];
    slot_notes notes = {0};
    const size_t count = walk(start, addresses, &notes);
    const uint64_t digest = count ? ht_stack_digest(addresses, count) : 0;
    const size_t words = sizeof(cached_stack) / sizeof *pool + notes.count;
    const size_t at = place && !notes.is_unfit ? atomic_fetch_add(&pool_used, words) : POOL_WORDS;
    if (place && at + words <= POOL_WORDS) {
        cached_stack *kept = (cached_stack *)&pool[at];
        *kept = (cached_stack){key, digest, notes.count};
        memcpy(kept->checks, notes.checks, notes.count * sizeof *notes.checks);
        atomic_compare_exchange_strong(place, &(uint32_t){0}, (uint32_t)at);
    }
    return digest;
}

/* Stacks that share a key part at some slot, and what that holds makes the key of the next try. */
uint64_t ht_cached_stack_digest(ht_walker start, const void *caller) {
    const uintptr_t *base = start.pointer_slot;
    const uint64_t mask = ((uint64_t)1 << VALUE_BITS) - 1;
    uint64_t key = (uintptr_t)base * 0xBF58476D1CE4E5B9 + (uintptr_t)caller;
    _Atomic uint32_t *free_place = NULL;
    const cached_stack *known = NULL;
    for (size_t hop = 0; hop < MOST_HOPS && (known = find(key, &free_place)); hop++) {
        const uint64_t *check = known->checks;
        const uint64_t *end = check + known->check_count;
        while (check < end && base[*check >> VALUE_BITS] == (*check & mask)) {
            check++;
        }
        if (check == end) {
            return known->digest;
        }
        key = (key ^ key >> 29) * 0x94D049BB133111EB + base[*check >> VALUE_BITS];
    }
    return walk_and_keep(start, key, free_place);
}
