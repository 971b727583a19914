/* The entries of /proc/PID/pagemap, of which each page has one. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { HT_PAGE_EXCLUSIVE = 56, HT_PAGE_SHARED = 61, HT_PAGE_SWAPPED = 62, HT_PAGE_PRESENT = 63 };

/* A page that was only read is present too, but as the zero page, which is not exclusive. */
static inline bool ht_is_page_written(uint64_t entry) {
    return (entry >> HT_PAGE_SWAPPED | (entry >> HT_PAGE_PRESENT & entry >> HT_PAGE_EXCLUSIVE)) & 1;
}

/* Whether it is in the RSS. A page that is shared since a fork is too, but looks like the zero
 * page. */
static inline bool ht_is_page_resident(uint64_t entry) {
    return entry >> HT_PAGE_PRESENT & (entry >> HT_PAGE_EXCLUSIVE | entry >> HT_PAGE_SHARED) & 1;
}

/* For code inside a program that may close any file, so keep it no longer than needed. A raw call
 * is no point at which a thread can be cancelled. */
static inline long ht_open_own_pagemap(void) {
    return syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);
}
