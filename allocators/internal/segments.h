/* Rows that keep their addresses however many are added.
 *
 * They lie in segments that are mapped when first needed. Each new segment holds as many rows as
 * all the earlier ones, so a row's highest bit names its segment, and the address space taken stays
 * within twice the rows' size. Pages count as committed only once a row reaches them. */
#ifndef HT_SEGMENTS_H
#define HT_SEGMENTS_H

#include "region.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { HT_ROW_BITS = 32 };

typedef struct ht_segments {
    /* By a row's highest bit: where row 0 would be if that row's segment reached back to it. */
    uintptr_t origins[HT_ROW_BITS];
    size_t stride;
    size_t committed_rows;
    size_t first_rows; /* in the first segment: a power of two, or all that a buffer holds */
    size_t count;
    ht_region regions[HT_ROW_BITS];
} ht_segments;

/* `stride` is the segments' own, passed in so that a batch loop can keep it in a register. */
static inline void *ht_segments_row(const ht_segments *segments, uint32_t row, size_t stride) {
    const uintptr_t origin = segments->origins[HT_HIGHEST_BIT((uint64_t)row | 1)];
    return (void *)(origin + row * stride); /* NOLINT(performance-no-int-to-ptr) */
}

/* The first row that lies beyond a segment. */
static inline size_t ht_segments_end(const ht_segments *segments, size_t segment) {
    return segments->first_rows << segment;
}

static inline size_t ht_segments_start(const ht_segments *segments, size_t segment) {
    return segment ? ht_segments_end(segments, segment - 1) : 0;
}

ht_segments ht_segments_make(size_t stride);

/* Makes one segment of `rows` in a caller's buffer. No more are ever added. */
void ht_segments_carve(ht_segments *segments, ht_carver *carver, size_t rows, size_t alignment);

/* Commits room for `rows` in all, or as many as fit, and returns how many that is. */
size_t ht_segments_fit(ht_segments *segments, size_t rows);

size_t ht_segments_committed_bytes(const ht_segments *segments);

/* Gives back every page, and keeps the addresses. */
void ht_segments_release(ht_segments *segments);

void ht_segments_free(ht_segments *segments);

#ifdef __cplusplus
}
#endif

#endif
