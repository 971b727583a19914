/* Which pages of another process are resident, as the kernel says at one moment. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

typedef enum {
    HT_AREA_ANONYMOUS,
    HT_AREA_SHARED, /* shared memory, a device, or the kernel's own */
    HT_AREA_FILE,
    HT_AREA_BREAK, /* the main heap */
    HT_AREA_STACK, /* the main thread's */
    HT_AREA_RING
} ht_area_kind;

/* An entry of smaps. */
typedef struct ht_area {
    uint64_t start;
    uint64_t end;
    ht_area_kind kind;
    bool is_guard; /* it cannot be read or written */
    uint64_t rss_bytes;
    uint64_t *bits; /* one for each resident page that is not claimed yet; NULL if none ever was */
} ht_area;

typedef struct ht_resident_pages {
    ht_area *areas; /* in order */
    size_t count;
    uint64_t page_bytes;
} ht_resident_pages;

/* Fails unless it can read the pages of a process that has the ring. Free them even then. */
bool ht_resident_pages_read(ht_resident_pages *pages, pid_t process, pid_t thread);
void ht_resident_pages_free(ht_resident_pages *pages);

/* The first that ends after the address, or one past the last. */
const ht_area *ht_area_from(const ht_resident_pages *pages, uint64_t address);

/* The bytes from `start` to `end` that lie in pages which are resident and not claimed. */
uint64_t ht_resident_bytes(const ht_resident_pages *pages, uint64_t start, uint64_t end);

/* Takes every such page that the range touches, and returns their bytes. */
uint64_t ht_claim_pages(ht_resident_pages *pages, uint64_t start, uint64_t end);

/* Counts the range's pages as resident. It lies within one area. */
void ht_restore_pages(ht_resident_pages *pages, uint64_t start, uint64_t end);
