#include "internal/portable.h"

/* Without atomics, threads cannot share an arena. */
#ifdef __STDC_NO_ATOMICS__
#define SHARED
#else
#include <stdatomic.h>
#define SHARED _Atomic
#endif

size_t ht_atomic_load(const size_t *place) {
    return *(SHARED size_t *)place;
}

void ht_atomic_store(size_t *place, size_t value) {
    *(SHARED size_t *)place = value;
}

size_t ht_atomic_add(size_t *place, size_t value) {
#ifdef __STDC_NO_ATOMICS__
    return *place += value;
#else
    return atomic_fetch_add((SHARED size_t *)place, value) + value;
#endif
}

#ifdef HT_BUFFER_ONLY

void ht_lock_create(ht_lock *lock) {
    *lock = (ht_lock){0};
}

void ht_lock_destroy(ht_lock *lock) {
    (void)lock;
}

void ht_lock_take(ht_lock *lock) {
    const size_t ticket = ht_atomic_add(&lock->next_ticket, 1) - 1;
    while (ht_atomic_load(&lock->served_ticket) != ticket) {
    }
}

void ht_lock_release(ht_lock *lock) {
    ht_atomic_add(&lock->served_ticket, 1);
}

#else

void ht_lock_create(ht_lock *lock) {
    pthread_mutex_init(lock, NULL);
}

void ht_lock_destroy(ht_lock *lock) {
    pthread_mutex_destroy(lock);
}

void ht_lock_take(ht_lock *lock) {
    pthread_mutex_lock(lock);
}

void ht_lock_release(ht_lock *lock) {
    pthread_mutex_unlock(lock);
}

#endif
