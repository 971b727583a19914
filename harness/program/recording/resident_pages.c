#include "harness/program/recording/resident_pages.h"

#include "allocators/internal/bitmap.h"
#include "allocators/internal/sizes.h"
#include "base/memory.h"
#include "base/os/pagemap.h"
#include "harness/program/protocol/ring.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PAGES_AT_ONCE = 4096 };

static ht_area_kind kind_of(const char *name) {
    if (*name == '/') {
        return strstr(name, HT_RING_NAME) ? HT_AREA_RING
               : ht_text_starts_with(name, "/dev/") || ht_text_starts_with(name, "/memfd:") ||
                       ht_text_starts_with(name, "/SYSV")
                   ? HT_AREA_SHARED
                   : HT_AREA_FILE;
    }
    return ht_text_starts_with(name, "[heap]")                    ? HT_AREA_BREAK
           : ht_text_starts_with(name, "[stack]")                 ? HT_AREA_STACK
           : *name == '\n' || ht_text_starts_with(name, "[anon:") ? HT_AREA_ANONYMOUS
                                                                  : HT_AREA_SHARED;
}

/* "START-END PERMISSIONS OFFSET DEVICE INODE NAME" */
static ht_area parse_area(char *line) {
    ht_area area = {.start = strtoull(line, &line, 16)};
    area.end = strtoull(line + 1, &line, 16);
    area.is_guard = ht_text_starts_with(line, " ---");
    for (size_t field = 0; field < 4; field++) {
        line += strspn(line, " ");
        line += strcspn(line, " \n");
    }
    area.kind = kind_of(line + strspn(line, " "));
    return area;
}

static void read_areas(ht_resident_pages *pages, FILE *smaps) {
    char *line = NULL;
    size_t line_room = 0;
    size_t room = 0;
    while (getline(&line, &line_room, smaps) > 0) {
        if (*line < 'A' || *line > 'Z') {
            pages->areas = ht_make_room(pages->areas, &room, pages->count, sizeof(ht_area));
            pages->areas[pages->count++] = parse_area(line);
        } else if (*line == 'R' && pages->count && ht_text_starts_with(line, "Rss:")) {
            pages->areas[pages->count - 1].rss_bytes = strtoull(line + 4, NULL, 10) * 1024;
        }
    }
    free(line);
}

/* Returns how many it found. A vast reservation is read only as far as its last resident page. */
static size_t read_bits(ht_area *area, uint64_t page_bytes, int pagemap, bool takes_any_present) {
    uint64_t entries[PAGES_AT_ONCE];
    const size_t count = (area->end - area->start) / page_bytes;
    const size_t wanted = area->rss_bytes / page_bytes;
    size_t found = 0;
    for (size_t page = 0; page < count && found < wanted;) {
        const size_t length = ht_min(count - page, PAGES_AT_ONCE);
        const off_t offset = (off_t)((area->start / page_bytes + page) * sizeof *entries);
        if (pread(pagemap, entries, length * sizeof *entries, offset) !=
            (ssize_t)(length * sizeof *entries)) {
            break;
        }
        for (size_t index = 0; index < length && found < wanted; index++, page++) {
            const bool is_in = takes_any_present ? entries[index] >> HT_PAGE_PRESENT
                                                 : ht_is_page_resident(entries[index]);
            area->bits[page / 64] |= (uint64_t)is_in << page % 64;
            found += is_in;
        }
    }
    return found;
}

static void find_pages(ht_area *area, uint64_t page_bytes, int pagemap) {
    const size_t word_count = (area->end - area->start) / page_bytes / 64 + 1;
    area->bits = ht_allocate(word_count, sizeof *area->bits);
    if (area->rss_bytes == area->end - area->start) {
        memset(area->bits, 0xFF, word_count * sizeof *area->bits);
    } else if (read_bits(area, page_bytes, pagemap, false) < area->rss_bytes / page_bytes) {
        /* The rest are shared with a forked process. */
        read_bits(area, page_bytes, pagemap, true);
    }
}

bool ht_resident_pages_read(ht_resident_pages *pages, pid_t process, pid_t thread) {
    const ht_str96 folder = ht_str96_format("/proc/%d/task/%d", process, thread);
    *pages = (ht_resident_pages){.page_bytes = (uint64_t)getpagesize()};
    FILE *smaps = fopen(ht_str96_format("%.60s/smaps", folder.text).text, "re");
    if (!smaps) {
        return false;
    }
    read_areas(pages, smaps);
    fclose(smaps);
    const int pagemap =
        open(ht_str96_format("%.60s/pagemap", folder.text).text, O_RDONLY | O_CLOEXEC);
    bool has_ring = false;
    for (ht_area *area = pages->areas; pagemap >= 0 && area < pages->areas + pages->count; area++) {
        has_ring |= area->kind == HT_AREA_RING;
        if (area->rss_bytes && area->kind != HT_AREA_RING) {
            find_pages(area, pages->page_bytes, pagemap);
        }
    }
    if (pagemap >= 0) {
        close(pagemap);
    }
    return has_ring;
}

void ht_resident_pages_free(ht_resident_pages *pages) {
    for (size_t index = 0; index < pages->count; index++) {
        free(pages->areas[index].bits);
    }
    free(pages->areas);
    *pages = (ht_resident_pages){0};
}

const ht_area *ht_area_from(const ht_resident_pages *pages, uint64_t address) {
    const ht_area *low = pages->areas;
    for (const ht_area *high = low + pages->count; low < high;) {
        const ht_area *middle = low + (high - low) / 2;
        if (middle->end <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static uint64_t count_bytes(const ht_resident_pages *pages, uint64_t start, uint64_t end,
                            bool claims) {
    const uint64_t size = pages->page_bytes;
    uint64_t bytes = 0;
    for (const ht_area *area = ht_area_from(pages, start);
         start < end && area < pages->areas + pages->count && area->start < end; area++) {
        const uint64_t stop = (ht_min(end, area->end) - area->start + size - 1) / size;
        for (uint64_t page = (ht_max(start, area->start) - area->start) / size;
             area->bits && page < stop; page++) {
            uint64_t *word = &area->bits[page / 64];
            const uint64_t first = area->start + page * size;
            if (*word >> page % 64 & 1) {
                bytes += claims ? size : ht_min(first + size, end) - ht_max(first, start);
                *word &= ~((uint64_t)claims << page % 64);
            } else if (!*word) {
                page |= 63;
            }
        }
    }
    return bytes;
}

uint64_t ht_resident_bytes(const ht_resident_pages *pages, uint64_t start, uint64_t end) {
    return count_bytes(pages, start, end, false);
}

uint64_t ht_claim_pages(ht_resident_pages *pages, uint64_t start, uint64_t end) {
    return count_bytes(pages, start, end, true);
}

void ht_restore_pages(ht_resident_pages *pages, uint64_t start, uint64_t end) {
    const ht_area *area = ht_area_from(pages, start);
    if (area < pages->areas + pages->count && area->bits && area->start <= start) {
        ht_bitmap_set_range(area->bits, (start - area->start) / pages->page_bytes,
                            (ht_min(end, area->end) - area->start) / pages->page_bytes);
    }
}
