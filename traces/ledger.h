/* What a recording tells of a process besides its calls: where its resident memory is, why the
 * malloc keeps what is free, and what memory cost a frame. Each struct holds only numbers, and a
 * trace stores them in this order, so add at the end. */
#pragma once

#include <stdint.h>

/* The RSS at one moment, without the recorder's own. The six parts after the first add up to it. */
typedef struct ht_ledger {
    uint64_t rss_bytes;
    uint64_t live_bytes;        /* the resident part of the malloc's live blocks */
    uint64_t malloc_held_bytes; /* all else that the malloc has */
    uint64_t mapped_bytes;
    uint64_t stack_bytes;
    uint64_t file_bytes; /* code, globals and mapped files */
    uint64_t unexplained_bytes;
    uint64_t driver_bytes;      /* of those mapped: a graphics driver's */
    uint64_t script_heap_bytes; /* of those mapped: a script runtime's own heap */
} ht_ledger;

/* Free memory that cannot go back to the system while these objects of one stack live. */
typedef struct ht_pin {
    uint64_t stack;
    uint64_t objects;
    uint64_t live_bytes;
    uint64_t pinned_bytes;
} ht_pin;

enum { HT_MOST_PINS = 16 };

/* Where the malloc's free, resident memory lies. The parts overlap. */
typedef struct ht_retention {
    uint64_t gap_bytes;        /* all of it, without headers and rounding */
    uint64_t arena_count;      /* glibc's, besides the main one */
    uint64_t arena_bytes;      /* in those */
    uint64_t top_bytes;        /* that no live block stands in the way of */
    uint64_t free_page_bytes;  /* in pages that hold no live block */
    ht_pin pins[HT_MOST_PINS]; /* the largest first */
} ht_retention;

/* Of the thread that ends the frame, while it was recorded. */
typedef struct ht_frame_costs {
    uint64_t allocation_ns; /* inside the malloc, in calls of ordinary length */
    uint64_t free_ns;
    uint64_t stall_ns;     /* inside it, in calls that took far longer */
    uint64_t collector_ns; /* of a script */
    uint64_t page_faults;  /* of all threads */
} ht_frame_costs;
