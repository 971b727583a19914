/* What the library takes from the compiler and the system, with plain C11 in its place elsewhere.
 *
 * With HT_BUFFER_ONLY the library makes no system call, and every table needs a buffer. That is the
 * default except on Linux. Define it alike for the library and for the code that uses it. */
#ifndef HT_PORTABLE_H
#define HT_PORTABLE_H

#include "../backend.h"

#include <stdbool.h>

#if !defined(__linux__) && !defined(HT_BUFFER_ONLY)
#define HT_BUFFER_ONLY
#endif

#ifndef HT_BUFFER_ONLY
#include <pthread.h>
#endif

#ifdef __cplusplus
#define HT_ALIGNED(bytes) alignas(bytes)
extern "C" {
#else
#define HT_ALIGNED(bytes) _Alignas(bytes)
#endif

#ifdef __GNUC__

#define HT_EXPECT(condition, truth) __builtin_expect(condition, truth)
#define HT_PREFETCH_TO_READ(address) __builtin_prefetch(address)
#define HT_HIGHEST_BIT(bits) (63 ^ __builtin_clzll(bits))
#define HT_COUNT_BITS(bits) __builtin_popcountll(bits)
#define HT_PRODUCT_OVERFLOWS(left, right, product) __builtin_mul_overflow(left, right, product)

/* On a size_t. The order is RELAXED, ACQUIRE, RELEASE or SEQ_CST. */
#define HT_ATOMIC_LOAD(place, order) __atomic_load_n(place, __ATOMIC_##order)
#define HT_ATOMIC_STORE(place, value, order) __atomic_store_n(place, value, __ATOMIC_##order)
#define HT_ATOMIC_ADD(place, value) __atomic_add_fetch(place, value, __ATOMIC_SEQ_CST)

#else

#define HT_EXPECT(condition, truth) (condition)
#define HT_PREFETCH_TO_READ(address) ((void)(address))
#define HT_HIGHEST_BIT(bits) ht_highest_bit(bits)
#define HT_COUNT_BITS(bits) ht_count_bits(bits)
#define HT_PRODUCT_OVERFLOWS(left, right, product) ht_product_overflows(left, right, product)
#define HT_ATOMIC_LOAD(place, order) ht_atomic_load(place)
#define HT_ATOMIC_STORE(place, value, order) ht_atomic_store(place, value)
#define HT_ATOMIC_ADD(place, value) ht_atomic_add(place, value)

static inline int ht_highest_bit(uint64_t bits) {
    for (int shift = 1; shift < 64; shift *= 2) {
        bits |= bits >> shift;
    }
    return ht_count_bits(bits) - 1;
}

static inline bool ht_product_overflows(size_t left, size_t right, size_t *product) {
    *product = left * right;
    return right && left > SIZE_MAX / right;
}

#endif

/* These are calls so that the headers also compile as C++. */
size_t ht_atomic_load(const size_t *place);
void ht_atomic_store(size_t *place, size_t value);
size_t ht_atomic_add(size_t *place, size_t value);

#ifdef HT_BUFFER_ONLY
typedef struct ht_lock {
    size_t next_ticket;
    size_t served_ticket;
} ht_lock;
#else
typedef pthread_mutex_t ht_lock;
#endif

void ht_lock_create(ht_lock *lock);
void ht_lock_destroy(ht_lock *lock);
void ht_lock_take(ht_lock *lock);
void ht_lock_release(ht_lock *lock);

#ifdef __cplusplus
}
#endif

#endif
