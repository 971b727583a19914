/* A growable run of pages: the only place where the strategies meet the operating system.
 *
 * Reserved bytes are address space. Committed bytes are the part that has been put to use, and
 * are what a footprint counts. Growing may move the region, but copies nothing. A region can
 * instead borrow part of a caller's buffer, and then never grows or shrinks. */
#ifndef HT_REGION_H
#define HT_REGION_H

#include "portable.h"
#include "sizes.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* All zeros is an empty region. */
typedef struct ht_region {
    unsigned char *base;
    size_t reserved_bytes;
    size_t committed_bytes;
    bool is_borrowed;
} ht_region;

size_t ht_page_bytes(void);

/* Zeroed pages that never grow. Returns NULL without room. */
void *ht_pages_map(size_t bytes);
void ht_pages_unmap(void *pages, size_t bytes);

/* Makes room for `bytes` without counting them as used. On failure nothing changes. */
bool ht_region_reserve(ht_region *region, size_t bytes);

bool ht_region_commit_more(ht_region *region, size_t bytes);

/* Puts the first `bytes` to use. It cannot fail within what is reserved. */
static inline bool ht_region_commit(ht_region *region, size_t bytes) {
    return bytes <= region->committed_bytes || ht_region_commit_more(region, bytes);
}

/* Commits room for `count` items, or as many as fit, and returns how many that is. */
static inline size_t ht_region_fit(ht_region *region, size_t count, size_t item_bytes) {
    size_t bytes = 0;
    if (!HT_PRODUCT_OVERFLOWS(count, item_bytes, &bytes) && ht_region_commit(region, bytes)) {
        return count;
    }
    return region->committed_bytes / item_bytes;
}

/* Gives back the pages past `bytes`. They read as zeros when used again. */
void ht_region_release(ht_region *region, size_t bytes);

/* Gives back whole pages from the middle. They stay committed; the caller keeps the account. */
void ht_region_discard(const ht_region *region, size_t offset, size_t bytes);

/* Gives back pages well past `used_bytes`. A reserve stays, since a table that hovers around one
 * size would otherwise pay for the same pages again and again. */
void ht_region_trim(ht_region *region, size_t used_bytes);

void ht_region_free(ht_region *region);

/* Deals a caller's buffer out to regions. With no buffer it only adds up what they need. */
typedef struct ht_carver {
    unsigned char *buffer;
    size_t buffer_bytes;
    size_t needed_bytes; /* enough however the buffer is aligned; SIZE_MAX on overflow */
} ht_carver;

void ht_region_carve(ht_carver *carver, ht_region *region, size_t count, size_t item_bytes,
                     size_t alignment);

#ifdef __cplusplus
}
#endif

#endif
