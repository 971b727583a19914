/* The one naming of sites, for `trace`, profiles, routes and exports.
 *
 * A stack's site is its innermost frame that is not an allocator or a wrapper of one: a wrapper
 * that is known, that the user named, or that is inferred from the trace. Frames with the same
 * function, file and line are one site, wherever they were inlined. A stack of nothing but wrappers
 * goes by the innermost of them. */
#pragma once

#include "traces/sites/code_map.h"

#define HT_NO_SITE SIZE_MAX

/* The counts are sums of its stacks' own. */
typedef struct ht_site {
    ht_stack_frame frame; /* with the offset that its busiest stack has */
    size_t line;          /* an index in the map's */
    uint32_t busiest_stack;
    uint64_t allocations;
    uint64_t reallocs;
    uint64_t mappings;
    uint64_t bytes;
    uint64_t same_tick_frees[HT_BY_OPERATION];
    uint64_t live_bytes;
} ht_site;

typedef struct ht_sites {
    ht_site *items; /* most allocations first */
    size_t count;
    size_t *of_stack;   /* by a stack's number: its index in `items`; HT_NO_SITE for 0, and for a
                           stack that is empty, broken or was never used */
    size_t stack_count; /* the length of `of_stack`, 0 included */
    ht_code_map map;    /* it owns the sites' functions */
    ht_texts inferred_wrappers;
    struct ht_sites
        *uninferred; /* the sites if no wrapper or pool were inferred; NULL if none was */
} ht_sites;

/* `wrappers` are the user's patterns, besides the trace's own. The result must not outlive
 * `stacks`. */
ht_sites ht_sites_find(const ht_call_stacks *stacks, const ht_trace_summary *summary,
                       const ht_texts *wrappers);
void ht_sites_free(ht_sites *sites);
