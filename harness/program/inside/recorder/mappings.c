#include "harness/program/inside/recorder/mappings.h"

#include "allocators/internal/sizes.h"
#include "base/os/clock.h"
#include "base/os/pagemap.h"
#include "harness/program/inside/recorder/ring_writer.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { MOST_MAPPINGS = 1 << 20, PAGES_AT_ONCE = 512, TIME_SHARE = 50 };
#define FREE_MEASURING_NS (HT_SECOND_NS / 100)

typedef struct {
    uintptr_t start;
    uintptr_t end;
    uint64_t stack;
    uint64_t resident_bytes;
    bool is_new; /* or has just lost pages */
} mapping;

/* The lock covers all of these. The highest comes first, since the kernel hands addresses out
 * downwards. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static mapping *all;
static atomic_size_t count;
static size_t new_count;
static size_t open_count; /* of those that are not resident in full */
static bool is_inherited;
static uint64_t start_ns;
static uint64_t spent_ns; /* on those that are going */
static uint64_t due_ns;   /* an even pace keeps the steps of a slow rise even */
static _Atomic uint64_t measured_ns;
static long measured_faults;

/* Another thread may have been changing the list at the fork. */
void ht_mappings_start(void) {
    if (pthread_mutex_trylock(&lock) != 0) {
        count = new_count = open_count = 0;
    }
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    is_inherited = count > 0;
    start_ns = ht_now_ns();
    spent_ns = 0;
}

static bool is_open(const mapping *known) {
    return known->resident_bytes < known->end - known->start;
}

static void announce(const mapping *known) {
    ht_ring_put(HT_EVENT_MAPPING, HT_BY_PROGRAM, known->start, known->end - known->start,
                known->stack);
}

/* The place of the first that starts below the address. */
static size_t first_below(uintptr_t address) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (all[middle].start >= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void insert(uintptr_t start, uintptr_t end, uint64_t stack) {
    if (start < end && count < MOST_MAPPINGS) {
        const size_t place = first_below(start);
        memmove(all + place + 1, all + place, (count++ - place) * sizeof *all);
        all[place] = (mapping){start, end, stack, 0, true};
        new_count++;
        open_count++;
        announce(&all[place]);
    }
}

static void measure(mapping *known, long *pagemap) {
    static uint64_t entries[PAGES_AT_ONCE];
    const size_t page_bytes = (size_t)getpagesize();
    const size_t end = (known->end + page_bytes - 1) / page_bytes;
    uint64_t bytes = 0;
    *pagemap = *pagemap < 0 ? ht_open_own_pagemap() : *pagemap;
    for (size_t page = known->start / page_bytes; page < end;) {
        const size_t length = ht_min(end - page, PAGES_AT_ONCE);
        const bool is_read = syscall(SYS_pread64, *pagemap, entries, length * sizeof *entries,
                                     page * sizeof *entries) == (long)(length * sizeof *entries);
        for (size_t index = 0; index < length; index++, page++) {
            if (!is_read || ht_is_page_resident(entries[index])) {
                bytes += ht_min((page + 1) * page_bytes, known->end) -
                         ht_max(page * page_bytes, known->start);
            }
        }
    }
    if (bytes != known->resident_bytes) {
        ht_ring_put(HT_EVENT_RESIDENT, 0, known->start, bytes, 0);
    }
    open_count -= is_open(known);
    new_count -= known->is_new;
    known->resident_bytes = bytes;
    known->is_new = false;
    open_count += is_open(known);
}

static void close_pagemap(long pagemap) {
    if (pagemap >= 0) {
        syscall(SYS_close, pagemap);
    }
}

static bool has_time(uint64_t now_ns) {
    return spent_ns < FREE_MEASURING_NS + (now_ns - start_ns) / TIME_SHARE;
}

/* A vast reservation takes long to measure, however little of it is in use. */
static bool is_cheap(const mapping *known) {
    return known->end - known->start <= (uintptr_t)256 << 20;
}

/* What is left of a mapping on either side becomes a new one, with the same stack. */
static void release(uintptr_t start, uintptr_t end, bool forgets) {
    const uint64_t now_ns = ht_now_ns();
    long pagemap = -1;
    for (size_t place = first_below(end); place < count && all[place].end > start;) {
        const bool is_whole = all[place].start >= start && all[place].end <= end;
        if (is_open(&all[place]) && ((is_whole && is_cheap(&all[place])) || has_time(now_ns))) {
            measure(&all[place], &pagemap);
        }
        const mapping old = all[place];
        if (!forgets) {
            new_count += !old.is_new;
            all[place++].is_new = true;
            continue;
        }
        memmove(all + place, all + place + 1, (--count - place) * sizeof *all);
        new_count -= old.is_new;
        open_count -= is_open(&old);
        ht_ring_put(HT_EVENT_UNMAPPING, 0, old.start, old.end - old.start, 0);
        insert(end, old.end, old.stack);
        insert(old.start, start, old.stack);
        place = first_below(end);
    }
    close_pagemap(pagemap);
    spent_ns += ht_now_ns() - now_ns;
}

void ht_mappings_add(uintptr_t start, size_t bytes, uint64_t stack) {
    pthread_mutex_lock(&lock);
    if (!all) {
        void *room = mmap(NULL, MOST_MAPPINGS * sizeof *all, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        all = room == MAP_FAILED ? NULL : room;
    }
    if (all) {
        release(start, start + bytes, true);
        insert(start, start + bytes, stack);
    }
    pthread_mutex_unlock(&lock);
}

bool ht_mappings_hold(uintptr_t address) {
    pthread_mutex_lock(&lock);
    const size_t place = first_below(address + 1);
    const bool holds = place < count && address < all[place].end;
    pthread_mutex_unlock(&lock);
    return holds;
}

static void release_range(uintptr_t start, size_t bytes, bool forgets) {
    if (count) {
        pthread_mutex_lock(&lock);
        release(start, start + bytes, forgets);
        pthread_mutex_unlock(&lock);
    }
}

void ht_mappings_cut(uintptr_t start, size_t bytes) {
    release_range(start, bytes, true);
}

void ht_mappings_before_discard(uintptr_t start, size_t bytes) {
    release_range(start, bytes, false);
}

/* Nothing becomes resident without a page fault. */
static bool has_faulted(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    const bool has_more = usage.ru_minflt + usage.ru_majflt != measured_faults;
    measured_faults = usage.ru_minflt + usage.ru_majflt;
    return has_more;
}

void ht_mappings_measure(bool is_urgent) {
    if (!count) {
        return;
    }
    pthread_mutex_lock(&lock);
    const uint64_t now_ns = ht_now_ns();
    measured_ns = now_ns;
    for (size_t place = 0; is_inherited && place < count; place++) {
        announce(&all[place]);
        new_count += !all[place].is_new;
        open_count += !is_open(&all[place]);
        all[place] = (mapping){all[place].start, all[place].end, 0, 0, true};
    }
    is_inherited = false;
    const bool wants_all = open_count && (is_urgent || now_ns >= due_ns) && has_faulted();
    /* By the processor's clock, or one pre-emption would put off the next look for long. */
    const uint64_t used_ns = wants_all ? ht_clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
    long pagemap = -1;
    size_t open_left = wants_all ? open_count : 0;
    for (size_t place = count; place-- && (new_count || open_left);) {
        mapping *known = &all[place];
        const bool is_left = open_left && is_open(known);
        const bool is_due = is_left && (is_cheap(known) || now_ns >= due_ns);
        open_left -= is_left;
        if ((is_due || known->is_new) && (is_due || is_cheap(known) || has_time(now_ns))) {
            measure(known, &pagemap);
        }
    }
    close_pagemap(pagemap);
    due_ns =
        wants_all ? now_ns + TIME_SHARE * (ht_clock_ns(CLOCK_THREAD_CPUTIME_ID) - used_ns) : due_ns;
    pthread_mutex_unlock(&lock);
}

void ht_mappings_measure_if_due(void) {
    if (count && ht_now_ns() - measured_ns > HT_SECOND_NS / 20) {
        ht_mappings_measure(false);
    }
}
