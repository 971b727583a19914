/* Finds which pages of large blocks the program writes. A block's pages are dropped at its birth,
 * so any that the kernel later holds for it were written since. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ht_watched_block {
    char *object;
    size_t size;   /* 0 if the block was not on the list */
    size_t offset; /* from which it is watched */
    size_t page_count;
    size_t unwritten_count;
    uint64_t few_bits[4]; /* one for each page that has been reported */
    uint64_t *many_bits;  /* mapped, if those are too few */
    uint64_t key;         /* the same for a block of this size, made here again by the same stack */
    bool is_assumed;      /* not watched, but taken to be written as that one was */
} ht_watched_block;

typedef struct ht_new_block {
    void *object;
    size_t size;
    unsigned traits;
    uint64_t stack;
    ht_watched_block *old; /* NULL unless it was resized */
    size_t kept_bytes;     /* that hold the program's data */
} ht_new_block;

/* Routine scans may take a twentieth of the time, and with timely ones a tenth. */
typedef enum { HT_SCAN_ROUTINE, HT_SCAN_TIMELY, HT_SCAN_ALWAYS } ht_scan_urgency;

/* Starts afresh, as in a forked child. Returns false if the kernel does not show pages. */
bool ht_touches_start(void);

/* Puts the event of a birth or a resize, and watches the block if it is large. */
void ht_touches_put_block(const ht_new_block *block);

/* Comes before a free or a resize: reports what is written so far, and takes the block off the
 * list. A resize keeps it in `old`, for `ht_touches_put_block` or else `ht_touches_restore`.
 * Returns its size, or 0 if it was not on the list. */
size_t ht_touches_release(void *object, ht_watched_block *old);
void ht_touches_restore(ht_watched_block *old, bool is_live);

void ht_touches_scan(ht_scan_urgency urgency);
