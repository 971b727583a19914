/* The memory that a recorded command's processes share with heaptick. They only append raw events;
 * heaptick does the rest in its own process, so nothing is lost when a program crashes. Both come
 * from one build, so this layout is no public format.
 *
 * A writer claims a place with one atomic add, fills it, and publishes it by swapping its header.
 * It may die in between. So the reader retires a place that stays unpublished: it is never used
 * again, and a writer that was merely slow finds its swap refused and claims another.
 *
 * The nth claim has place n % HT_RING_LENGTH, and the order of the claims is that of the events.
 * A place's values are not atomic. They pass from one side to the other by two sequentially
 * consistent writes:
 * - The swap of the header follows the writing of the values, and the reader loads the header
 *   before it copies them.
 * - The reader raises `read_count` after copying, and claim n writes nothing until
 *   n < read_count + HT_RING_LENGTH.
 * The reader passes no claim that is not published or retired. So two writers meet only in a
 * retired place, whose values nobody reads. */
#pragma once

#include "harness/program/protocol/process_log.h"

#include <pthread.h>

/* The variable holds the path of the ring's file, which has this name. mark.h looks for it too. */
#define HT_RING_VARIABLE "HEAPTICK_RING"
#define HT_RING_NAME "heaptick-ring"

/* No event has this header, since no kind is 255. */
#define HT_RETIRED_PLACE UINT64_MAX

enum {
    HT_RING_LENGTH = 1 << 17,
    HT_MOST_PROCESSES = 1 << 16,
    HT_RECORDED_DEPTH = 32,
    HT_SPARSE_BYTES = 64 * 1024, /* the least size of a block whose touches are recorded */
    HT_MOST_ATTACHED_BYTES = 4096 + 256
};

/* Each comment lists the event's values, and then what is attached to it. */
typedef enum {
    HT_EVENT_BIRTH,         /* address or 0 for a failure, size, stack */
    HT_EVENT_DEATH,         /* address */
    HT_EVENT_RESIZE_START,  /* address, which another thread may be given from now on */
    HT_EVENT_RESIZE,        /* new address, size, stack */
    HT_EVENT_NO_RESIZE,     /* old address, size: it failed, or freed the block if the size is 0 */
    HT_EVENT_OWN_BIRTH,     /* address of a block that is allocated for the recorder */
    HT_EVENT_TOUCH,         /* address, offset, bytes */
    HT_EVENT_POOL_BIRTH,    /* address, size, stack */
    HT_EVENT_POOL_DEATH,    /* address */
    HT_EVENT_POOL_RESET,    /* address, size */
    HT_EVENT_SCRIPT_BIRTH,  /* address, size, stack; `traits` numbers the Lua state */
    HT_EVENT_SCRIPT_RESIZE, /* old address, new address, size */
    HT_EVENT_SCRIPT_DEATH,  /* address, or 0 for all that the state has */
    HT_EVENT_MAPPING,       /* start, bytes, stack; `traits` is an ht_mapping_owner */
    HT_EVENT_UNMAPPING,     /* start, bytes */
    HT_EVENT_DROPPED, /* start, bytes: pages that are resident no longer, because of the recorder */
    HT_EVENT_TRIMMED, /* the program had its malloc give back all free pages */
    HT_EVENT_RESIDENT, /* start of one of the program's mappings, bytes */
    HT_EVENT_COSTS,    /* those of ht_frame_costs, with two 32-bit microseconds to a value */
    HT_EVENT_FRAME,    /* source, time, wait */
    HT_EVENT_CLOCK,    /* count of ticks */
    HT_EVENT_PHASE,    /* name attached */
    HT_EVENT_THREAD_END,
    HT_EVENT_ATTACHMENT,   /* bytes for this thread's next event; `traits` counts them */
    HT_EVENT_MODULE,       /* start, end, load bias; build id and path attached */
    HT_EVENT_STACK,        /* key; return addresses attached */
    HT_EVENT_SCRIPT_STACK, /* key, whether it is Lua's, depth; each line, function and file attached
                            */
    HT_EVENT_CENSUS, /* ticket, anonymous RSS, file RSS; with a ticket, the thread waits until its
                        pages are read */
    HT_EVENT_UNLOAD, /* ticket, start of a module; the thread waits until its code is named */
    HT_EVENT_MEMORY, /* peak RSS, bytes that the malloc has in use, whether it is glibc's */
    HT_EVENT_FORK,   /* the child's number */
    HT_EVENT_START,  /* process id, whether touches are seen, time; path attached */
    HT_EVENT_OWN_MALLOC /* the path of the module that defines it attached */
} ht_event_kind;

typedef enum { HT_BY_PROGRAM, HT_BY_MALLOC, HT_BY_SCRIPT_HEAP, HT_BY_RECORDER } ht_mapping_owner;

/* In place of a stack's key: that which the block has already. */
enum { HT_SAME_STACK = 1 };

enum { HT_MOST_SCRIPT_STATES = 256, HT_SCRIPT_DEPTH = 8 };

typedef union ht_event_header {
    uint64_t bits;
    struct {
        uint64_t lap : 8;
        uint64_t kind : 8;
        uint64_t traits : 8;
        uint64_t process : 16; /* a new number after each fork and each exec */
        uint64_t thread : 24;  /* the kernel's id, or 0 for the main one */
    };
} ht_event_header;

typedef struct ht_ring_event {
    ht_event_header header;
    uint64_t values[3];
} ht_ring_event;

typedef struct ht_ring_place {
    _Atomic uint64_t header;
    uint64_t values[3];
} ht_ring_place;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each count has its own cache line. */
typedef struct ht_ring {
    _Alignas(64) _Atomic uint64_t read_count;
    _Alignas(64) _Atomic uint64_t claimed_count;
    _Alignas(64) uint64_t period_ns; /* of the clock's ticks, or 0 */
    bool wants_stacks;
    char tick_function[HT_FUNCTION_NAME_BYTES];
    char library[4096];           /* the recorder, as LD_PRELOAD names it */
    pthread_mutex_t reader_alive; /* robust, and held by heaptick */
    _Atomic pid_t command_id;
    atomic_uint process_count;
    _Atomic uint64_t asked_tickets;
    _Atomic uint64_t answered_tickets;
    atomic_bool is_abandoned;
    atomic_bool lacks_unwinder;
    _Alignas(64) ht_ring_place places[HT_RING_LENGTH];
    ht_process_log log;
} ht_ring;

/* The first is 1, so that a place of zeros is unpublished. Eight bits are enough: a place that
 * waits for its event still has the lap just before. */
static inline uint8_t ht_ring_lap(uint64_t count) {
    return (uint8_t)(count / HT_RING_LENGTH + 1);
}
