/* Groups a trace's call stacks by their site: the innermost frame that is not an allocator or a
 * wrapper of one. Frames with the same function, file and line are one site, wherever they were
 * inlined. A stack of nothing but wrappers goes by the innermost of them. */
#pragma once

#include "traces/sites/call_stacks.h"

#define HT_NO_SITE SIZE_MAX

/* One function in a stack. A location has one for each symbol, or one if it has no symbol. */
typedef struct ht_stack_frame {
    char *function;     /* "game+0x1a2b" where it has no name */
    const char *file;   /* or "" */
    uint32_t line;      /* or 0 */
    const char *module; /* or "" */
    uint64_t offset;    /* or 0 */
} ht_stack_frame;

size_t ht_stack_frame_count(const ht_location *location);

/* Free its function. The other texts belong to `stacks`. */
ht_stack_frame ht_stack_frame_at(const ht_call_stacks *stacks, uint32_t location, size_t index);

/* The counts are sums of its stacks' own. */
typedef struct ht_site {
    ht_stack_frame frame;
    uint32_t busiest_stack;
    uint64_t allocations;
    uint64_t reallocs;
    uint64_t bytes;
    uint64_t same_tick_frees[HT_BY_OPERATION];
    uint64_t live_bytes;
} ht_site;

typedef struct ht_sites {
    ht_site *items; /* most allocations first */
    size_t count;
    size_t *of_stack; /* by a stack's number: its index in `items`; HT_NO_SITE for 0, and for a
                         stack that is empty or was never used */
} ht_sites;

/* Add the user's wrappers to `stacks` first. The result must not outlive it. */
ht_sites ht_sites_find(const ht_call_stacks *stacks);
void ht_sites_free(ht_sites *sites);
