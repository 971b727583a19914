#pragma once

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
