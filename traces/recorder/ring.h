/* The memory that a recorded program shares with heaptick. The program only appends raw events;
 * heaptick does the rest in its own process, so nothing is lost when the program crashes. Both come
 * from one build, so this layout is no public format. */
#pragma once

#include "traces/frame_source.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/types.h>

/* The variable holds the path of the ring's file, which has this name. mark.h looks for it too. */
#define HT_RING_VARIABLE "HEAPTICK_RING"
#define HT_RING_NAME "heaptick-ring"

enum { HT_RING_LENGTH = 1 << 18 };

typedef enum {
    HT_EVENT_BIRTH,
    HT_EVENT_ALIGNED_BIRTH,
    HT_EVENT_DEATH,
    HT_EVENT_RESIZE,
    HT_EVENT_POOL_BIRTH,
    HT_EVENT_POOL_DEATH,
    HT_EVENT_MARK,
    HT_EVENT_CLOCK, /* `size` counts the ticks */
    HT_EVENT_FRAME, /* `size` is its source */
    HT_EVENT_START  /* of the program, or of the one that it became */
} ht_event_kind;

/* A birth or resize with no address is a call that failed. */
typedef struct ht_ring_event {
    uint64_t kind : 8;
    uint64_t size : 56;
    uint64_t address;
    uint64_t old_address;
} ht_ring_event;

typedef enum { HT_NOT_LOADED, HT_RECORDING, HT_HAS_OWN_MALLOC } ht_recorder_state;

/* The program's name keeps the two counts in different cache lines. */
typedef struct ht_ring {
    _Atomic uint64_t read_count;
    char program[64];
    _Atomic uint64_t written_count;
    uint64_t period_ns; /* of the clock's ticks, or 0 */
    char tick_function[HT_FUNCTION_NAME_BYTES];
    pid_t reader;
    _Atomic pid_t writer;
    atomic_int start_errno;
    atomic_int state;
    atomic_bool is_abandoned;
    atomic_uint child_count;
    _Alignas(64) ht_ring_event events[HT_RING_LENGTH];
} ht_ring;
