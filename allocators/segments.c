#include "internal/segments.h"

enum { LEAST_SEGMENT_BYTES = 256 * 1024 };

ht_segments ht_segments_make(size_t stride) {
    ht_segments segments = {.stride = stride, .first_rows = 2};
    while (stride && stride < LEAST_SEGMENT_BYTES / segments.first_rows) {
        segments.first_rows *= 2;
    }
    return segments;
}

/* Counts the next segment, once its region has a base. */
static void adopt_segment(ht_segments *segments) {
    const size_t segment = segments->count++;
    const size_t start = ht_segments_start(segments, segment);
    for (size_t bit = 0; bit < HT_ROW_BITS; bit++) {
        if ((size_t)1 << bit >= start) {
            segments->origins[bit] =
                (uintptr_t)segments->regions[segment].base - start * segments->stride;
        }
    }
}

void ht_segments_carve(ht_segments *segments, ht_carver *carver, size_t rows, size_t alignment) {
    ht_region_carve(carver, &segments->regions[0], rows, segments->stride, alignment);
    if (segments->regions[0].is_borrowed) {
        segments->first_rows = rows;
        segments->committed_rows = rows;
        adopt_segment(segments);
    }
}

static bool add_segment(ht_segments *segments) {
    const size_t segment = segments->count;
    const size_t rows = ht_segments_end(segments, segment) - ht_segments_start(segments, segment);
    size_t bytes = 0;
    if (segments->regions[0].is_borrowed || segment == HT_ROW_BITS ||
        HT_PRODUCT_OVERFLOWS(rows, segments->stride, &bytes) ||
        !ht_region_reserve(&segments->regions[segment], bytes)) {
        return false;
    }
    adopt_segment(segments);
    return true;
}

size_t ht_segments_fit(ht_segments *segments, size_t rows) {
    for (size_t segment = 0; segments->committed_rows < rows; segment++) {
        const size_t end = ht_segments_end(segments, segment);
        if (end <= segments->committed_rows) {
            continue;
        }
        if (segment == segments->count && !add_segment(segments)) {
            return segments->committed_rows;
        }
        ht_region *region = &segments->regions[segment];
        const size_t start = ht_segments_start(segments, segment);
        ht_region_commit(region, (ht_min(rows, end) - start) * segments->stride);
        segments->committed_rows = ht_min(start + region->committed_bytes / segments->stride, end);
    }
    return rows;
}

size_t ht_segments_committed_bytes(const ht_segments *segments) {
    size_t bytes = 0;
    for (size_t segment = 0; segment < segments->count; segment++) {
        bytes += segments->regions[segment].committed_bytes;
    }
    return bytes;
}

void ht_segments_release(ht_segments *segments) {
    if (segments->regions[0].is_borrowed) {
        return;
    }
    for (size_t segment = 0; segment < segments->count; segment++) {
        ht_region_release(&segments->regions[segment], 0);
    }
    segments->committed_rows = 0;
}

void ht_segments_free(ht_segments *segments) {
    while (segments->count) {
        ht_region_free(&segments->regions[--segments->count]);
    }
}
