#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define HT_SECOND_NS ((uint64_t)1000000000)

/* 0 if there is no such clock. */
static inline uint64_t ht_clock_ns(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * HT_SECOND_NS + (uint64_t)now.tv_nsec;
}

/* Wall time. A thread's CPU clock costs forty times as much to read, and is no steadier. */
static inline uint64_t ht_now_ns(void) {
    return ht_clock_ns(CLOCK_MONOTONIC);
}

static inline struct timespec ht_timespec(uint64_t ns) {
    return (struct timespec){(time_t)(ns / HT_SECOND_NS), (long)(ns % HT_SECOND_NS)};
}

static inline void ht_sleep_until(uint64_t ns) {
    const struct timespec until = ht_timespec(ns);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

/* Holds a chore that recurs, such as saving, to a twentieth of the time. It starts as zeros. */
typedef struct ht_throttle {
    uint64_t due_ns;
} ht_throttle;

static inline bool ht_throttle_is_due(const ht_throttle *throttle) {
    return ht_now_ns() >= throttle->due_ns;
}

/* Call it when the chore that began at `start_ns` is done. */
static inline void ht_throttle_note(ht_throttle *throttle, uint64_t start_ns) {
    throttle->due_ns = start_ns + 20 * (ht_now_ns() - start_ns);
}
