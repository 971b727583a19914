#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* mremap */
#endif

#include "internal/region.h"

enum { FIRST_RESERVATION_BYTES = 64 * 1024, LEAST_RESERVE_BYTES = 16 * 1024 };

#ifdef HT_BUFFER_ONLY

size_t ht_page_bytes(void) {
    return 4096;
}

void *ht_pages_map(size_t bytes) {
    (void)bytes;
    return NULL;
}

void ht_pages_unmap(void *pages, size_t bytes) {
    (void)pages;
    (void)bytes;
}

static void *remap_pages(const ht_region *region, size_t bytes) {
    (void)region;
    return ht_pages_map(bytes);
}

static bool discard_pages(void *pages, size_t bytes) {
    (void)pages;
    (void)bytes;
    return false;
}

#else

#include <sys/mman.h>
#include <unistd.h>

size_t ht_page_bytes(void) {
    return (size_t)getpagesize();
}

void *ht_pages_map(size_t bytes) {
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void ht_pages_unmap(void *pages, size_t bytes) {
    if (pages) {
        munmap(pages, bytes);
    }
}

static void *remap_pages(const ht_region *region, size_t bytes) {
    void *pages = mremap(region->base, region->reserved_bytes, bytes, MREMAP_MAYMOVE);
    return pages == MAP_FAILED ? NULL : pages;
}

/* MADV_FREE would leave the pages resident until the system ran short. */
static bool discard_pages(void *pages, size_t bytes) {
    return madvise(pages, bytes, MADV_DONTNEED) == 0;
}

#endif

bool ht_region_reserve(ht_region *region, size_t bytes) {
    if (bytes <= region->reserved_bytes) {
        return true;
    }
    if (region->is_borrowed || bytes > SIZE_MAX / 4) {
        return false;
    }
    size_t wanted = ht_max(bytes, ht_max(2 * region->reserved_bytes, FIRST_RESERVATION_BYTES));
    wanted = ht_round_up(wanted, ht_page_bytes());
    void *base = region->base ? remap_pages(region, wanted) : ht_pages_map(wanted);
    if (!base) {
        return false;
    }
    region->base = base;
    region->reserved_bytes = wanted;
    return true;
}

bool ht_region_commit_more(ht_region *region, size_t bytes) {
    if (!ht_region_reserve(region, bytes)) {
        return false;
    }
    region->committed_bytes = ht_round_up(bytes, ht_page_bytes());
    return true;
}

void ht_region_release(ht_region *region, size_t bytes) {
    const size_t kept = ht_round_up(bytes, ht_page_bytes());
    if (region->is_borrowed || kept >= region->committed_bytes) {
        return;
    }
    if (discard_pages(region->base + kept, region->committed_bytes - kept)) {
        region->committed_bytes = kept;
    }
}

void ht_region_discard(const ht_region *region, size_t offset, size_t bytes) {
    discard_pages(region->base + offset, bytes);
}

void ht_region_trim(ht_region *region, size_t used_bytes) {
    const size_t reserve = used_bytes ? ht_max(used_bytes / 16, LEAST_RESERVE_BYTES) : 0;
    if (region->committed_bytes > used_bytes + 2 * reserve) {
        ht_region_release(region, used_bytes + reserve);
    }
}

void ht_region_free(ht_region *region) {
    if (!region->is_borrowed) {
        ht_pages_unmap(region->base, region->reserved_bytes);
    }
    *region = (ht_region){0};
}

void ht_region_carve(ht_carver *carver, ht_region *region, size_t count, size_t item_bytes,
                     size_t alignment) {
    const size_t offset = carver->needed_bytes;
    size_t bytes = 0;
    if (HT_PRODUCT_OVERFLOWS(count, item_bytes, &bytes) || bytes > SIZE_MAX / 16 ||
        offset > SIZE_MAX / 2) {
        carver->needed_bytes = SIZE_MAX;
        return;
    }
    carver->needed_bytes += bytes + alignment - 1;
    if (carver->buffer && carver->needed_bytes <= carver->buffer_bytes) {
        const size_t address = (uintptr_t)(carver->buffer + offset);
        region->base = carver->buffer + offset + (ht_round_up(address, alignment) - address);
        region->reserved_bytes = bytes;
        region->committed_bytes = bytes;
        region->is_borrowed = true;
    }
}
