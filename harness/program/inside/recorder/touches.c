#include "harness/program/inside/recorder/touches.h"

#include "allocators/internal/sizes.h"
#include "base/os/pagemap.h"
#include "base/random.h"
#include "harness/program/inside/recorder/ring_writer.h"
#include "traces/format.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BUCKET_COUNT = 1024, BUCKET_LENGTH = 8, LENGTH = BUCKET_COUNT * BUCKET_LENGTH };
enum { PAGES_AT_ONCE = 2048, FREE_SCANNING_NS = 20000000, PAGE_FAULT_NS = 2000, WATCH_NS = 8000 };

/* Every free looks for its block here, with no lock. A block that is written in full stays until
 * its place is needed, so that its free is known to be a large one. */
static _Alignas(64) void *_Atomic addresses[LENGTH];

/* The lock covers all of these. */
static pthread_mutex_t lock;
static ht_watched_block blocks[LENGTH];
static uint64_t unfinished[LENGTH / 64];
static uint64_t start_ns;
static uint64_t spent_ns;

/* The most that was written of blocks that have been freed, and the cost of watching them again. */
typedef struct {
    uint64_t key;
    size_t written_count;
} past_life;
static past_life past_lives[LENGTH];
static uint64_t rewatch_ns;

static size_t page_bytes;
static bool is_watching;

/* ---- One block ---- */

/* Only whole pages are watched. Those at the ends may hold a neighbour. */
static size_t page_start_after(const char *object, size_t offset) {
    return offset + (-((uintptr_t)object + offset) & (page_bytes - 1));
}

static size_t whole_pages(const char *object, size_t offset, size_t size) {
    const size_t start = offset < size ? page_start_after(object, offset) : size;
    return start < size ? (size - start) / page_bytes : 0;
}

static size_t bitmap_bytes(const ht_watched_block *block) {
    return (block->page_count + 63) / 64 * sizeof(uint64_t);
}

static uint64_t *bits_of(ht_watched_block *block) {
    return block->many_bits ? block->many_bits : block->few_bits;
}

static bool make_bitmap(ht_watched_block *block) {
    void *bits = bitmap_bytes(block) > sizeof block->few_bits
                     ? mmap(NULL, bitmap_bytes(block), PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                     : NULL;
    block->many_bits = bits == MAP_FAILED ? NULL : bits;
    return bits != MAP_FAILED;
}

static void free_bitmap(ht_watched_block *block) {
    if (block->many_bits) {
        munmap(block->many_bits, bitmap_bytes(block));
    }
    block->many_bits = NULL;
}

/* Returns whether the page is newly written. */
static bool mark_written(ht_watched_block *block, size_t page) {
    uint64_t *word = &bits_of(block)[page / 64];
    const bool is_new = !(*word >> page % 64 & 1);
    *word |= (uint64_t)1 << page % 64;
    block->unwritten_count -= is_new;
    return is_new;
}

/* The part of a page at either end goes with its neighbour. */
static void report(const ht_watched_block *block, size_t first_page, size_t end_page) {
    const size_t base = page_start_after(block->object, block->offset);
    const size_t start = first_page ? base + first_page * page_bytes : block->offset;
    const size_t end = end_page < block->page_count ? base + end_page * page_bytes : block->size;
    if (first_page < end_page) {
        ht_ring_put(HT_EVENT_TOUCH, 0, (uintptr_t)block->object, start, end - start);
    }
}

/* Pages that cannot be looked at count as written. */
static void scan_block(ht_watched_block *block, long pagemap) {
    static uint64_t entries[PAGES_AT_ONCE];
    const size_t first_entry =
        ((uintptr_t)block->object + page_start_after(block->object, block->offset)) / page_bytes;
    size_t run_start = 0;
    for (size_t page = 0; page < block->page_count;) {
        const size_t left = block->page_count - page;
        const size_t count = left < PAGES_AT_ONCE ? left : PAGES_AT_ONCE;
        const bool is_read =
            syscall(SYS_pread64, pagemap, entries, count * sizeof *entries,
                    (first_entry + page) * sizeof *entries) == (long)(count * sizeof *entries);
        for (size_t index = 0; index < count; index++, page++) {
            if ((is_read && !ht_is_page_written(entries[index])) || !mark_written(block, page)) {
                report(block, run_start, page);
                run_start = page + 1;
            }
        }
    }
    report(block, run_start, block->page_count);
}

/* ---- The list ---- */

static size_t bucket_of(const void *object) {
    return ht_scramble((uintptr_t)object) % BUCKET_COUNT * BUCKET_LENGTH;
}

/* Relaxed loads will do. A program frees a block only after its birth has returned, so it sees that
 * entry; and a caller that finds one without the lock looks again with it. */
static size_t find(const void *object) {
    const size_t bucket = bucket_of(object);
    for (size_t index = bucket; index < bucket + BUCKET_LENGTH; index++) {
        if (atomic_load_explicit(&addresses[index], memory_order_relaxed) == object) {
            return index;
        }
    }
    return LENGTH;
}

static size_t find_room(const void *object) {
    const size_t bucket = bucket_of(object);
    size_t finished = LENGTH;
    for (size_t index = bucket; index < bucket + BUCKET_LENGTH; index++) {
        if (!addresses[index]) {
            return index;
        }
        finished = blocks[index].unwritten_count ? finished : index;
    }
    return finished;
}

static void set_block(size_t index, ht_watched_block block) {
    if (!block.unwritten_count) {
        free_bitmap(&block);
    }
    blocks[index] = block;
    addresses[index] = block.object;
    unfinished[index / 64] &= ~((uint64_t)1 << index % 64);
    unfinished[index / 64] |= (uint64_t)(block.unwritten_count != 0) << index % 64;
}

static bool has_time(ht_scan_urgency urgency, uint64_t now_ns) {
    return urgency == HT_SCAN_ALWAYS ||
           (urgency == HT_SCAN_TIMELY ? spent_ns < (now_ns - start_ns) / 10 + FREE_SCANNING_NS
                                      : spent_ns < (now_ns - start_ns) / 20);
}

/* Scans the block at `needed` even if there is no time for the others. */
static void scan(ht_scan_urgency urgency, size_t needed) {
    const uint64_t now_ns = ht_now_ns();
    const bool wants_all = has_time(urgency, now_ns);
    long pagemap = -1;
    for (size_t word = 0; word < HT_LENGTH(unfinished); word++) {
        for (uint64_t bits = wants_all || word == needed / 64 ? unfinished[word] : 0; bits;
             bits &= bits - 1) {
            const size_t index = word * 64 + (size_t)__builtin_ctzll(bits);
            if (wants_all || index == needed) {
                pagemap = pagemap < 0 ? ht_open_own_pagemap() : pagemap;
                scan_block(&blocks[index], pagemap);
                set_block(index, blocks[index]);
            }
        }
    }
    if (pagemap >= 0) {
        syscall(SYS_close, pagemap);
    }
    spent_ns += wants_all ? ht_now_ns() - now_ns : 0;
}

void ht_touches_scan(ht_scan_urgency urgency) {
    if (is_watching &&
        (urgency == HT_SCAN_ROUTINE ? pthread_mutex_trylock : pthread_mutex_lock)(&lock) == 0) {
        scan(urgency, LENGTH);
        pthread_mutex_unlock(&lock);
    }
}

/* With huge pages, one written byte would look like 2 MiB. */
bool ht_touches_start(void) {
    if (is_watching) {
        memset((void *)addresses, 0, sizeof addresses);
        memset(unfinished, 0, sizeof unfinished);
    }
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    page_bytes = (size_t)getpagesize();
    start_ns = ht_now_ns();
    spent_ns = 0;
    rewatch_ns = 0;
    const long pagemap = ht_open_own_pagemap();
    uint64_t entry = 0;
    syscall(SYS_pread64, pagemap, &entry, sizeof entry,
            (uintptr_t)&entry / page_bytes * sizeof entry);
    syscall(SYS_close, pagemap);
    is_watching = ht_is_page_written(entry) && prctl(PR_SET_THP_DISABLE, 1UL, 0UL, 0UL, 0UL) == 0;
    return is_watching;
}

/* ---- Births and deaths ---- */

static uint64_t block_key(const ht_new_block *born) {
    return ht_scramble(ht_scramble((uintptr_t)born->object) + born->size) ^ born->stack;
}

static void remember_life(const ht_watched_block *block) {
    past_life *past = &past_lives[block->key % LENGTH];
    const size_t written_count = block->page_count - block->unwritten_count;
    if (!block->is_assumed && (past->key != block->key || past->written_count < written_count)) {
        *past = (past_life){block->key, written_count};
    }
}

/* A buffer that is allocated, written and freed over and over would spend its life in page faults
 * and system calls. Past a tenth of the time it keeps its pages, and is taken to write as many as
 * it did before. Returns that life, or NULL if the block is to be watched. */
static const past_life *life_to_assume(const ht_new_block *born) {
    const past_life *past = &past_lives[block_key(born) % LENGTH];
    if (born->old || past->key != block_key(born)) {
        return NULL;
    }
    if (rewatch_ns >= (ht_now_ns() - start_ns) / 10 + FREE_SCANNING_NS) {
        return past;
    }
    rewatch_ns += WATCH_NS + past->written_count * PAGE_FAULT_NS;
    return NULL;
}

/* The ledger still counts these pages, since the unrecorded program would have kept them. */
static void report_resident(char *start, size_t page_count) {
    static unsigned char states[PAGES_AT_ONCE];
    for (size_t first = 0; first < page_count; first += PAGES_AT_ONCE) {
        const size_t count = ht_min(page_count - first, PAGES_AT_ONCE);
        char *base = start + first * page_bytes;
        const bool is_read = mincore(base, count * page_bytes, states) == 0;
        for (size_t page = 0, run_start = 0; is_read && page <= count; page++) {
            if (page == count || !(states[page] & 1)) {
                if (page > run_start) {
                    ht_ring_put(HT_EVENT_DROPPED, 0, (uintptr_t)base + run_start * page_bytes,
                                (page - run_start) * page_bytes, 0);
                }
                run_start = page + 1;
            }
        }
    }
}

/* The bytes past `kept_bytes` are either undefined or zero, and come back as zero. */
static void drop_pages(const ht_new_block *born) {
    const size_t count = whole_pages(born->object, born->kept_bytes, born->size);
    char *start = (char *)born->object + page_start_after(born->object, born->kept_bytes);
    if (count) {
        report_resident(start, count);
        madvise(start, count * page_bytes, MADV_DONTNEED);
    }
}

static ht_watched_block plan_watch(const ht_new_block *born) {
    ht_watched_block *old = born->old;
    const bool goes_on = old && old->unwritten_count;
    ht_watched_block block = {.object = born->object, .size = born->size, .key = block_key(born)};
    block.offset = goes_on ? old->offset : old ? old->size : 0;
    block.page_count = whole_pages(block.object, block.offset, block.size);
    block.unwritten_count = make_bitmap(&block) ? block.page_count : 0;
    for (size_t page = 0;
         goes_on && block.unwritten_count && page < old->page_count && page < block.page_count;
         page++) {
        if (bits_of(old)[page / 64] >> page % 64 & 1) {
            mark_written(&block, page);
        }
    }
    return block;
}

static void put_block(const ht_new_block *born, bool is_sparse) {
    ht_ring_put(born->old ? HT_EVENT_RESIZE : HT_EVENT_BIRTH,
                born->traits | (is_sparse ? HT_SPARSE : 0), (uintptr_t)born->object, born->size,
                born->stack);
}

static void put_large_block(const ht_new_block *born) {
    const size_t stale = find(born->object); /* it was freed unseen */
    const size_t index = stale < LENGTH ? stale : find_room(born->object);
    if (index == LENGTH) {
        put_block(born, false);
        return;
    }
    free_bitmap(&blocks[index]);
    const past_life *past = life_to_assume(born);
    if (past) {
        set_block(index, (ht_watched_block){.object = born->object,
                                            .size = born->size,
                                            .page_count = whole_pages(born->object, 0, born->size),
                                            .is_assumed = true});
        const bool is_sparse = past->written_count < blocks[index].page_count;
        put_block(born, is_sparse);
        report(&blocks[index], 0, is_sparse ? past->written_count : 0);
    } else {
        drop_pages(born);
        set_block(index, plan_watch(born));
        put_block(born, blocks[index].unwritten_count);
    }
}

void ht_touches_put_block(const ht_new_block *block) {
    if (!is_watching || !block->object || block->size < HT_SPARSE_BYTES) {
        put_block(block, false);
    } else {
        /* Within the lock, no scan can report a touch ahead of the birth. */
        pthread_mutex_lock(&lock);
        put_large_block(block);
        pthread_mutex_unlock(&lock);
    }
    if (block->old) {
        free_bitmap(block->old);
    }
}

size_t ht_touches_release(void *object, ht_watched_block *old) {
    if (find(object) == LENGTH) {
        return 0;
    }
    const int saved_errno = errno;
    pthread_mutex_lock(&lock);
    const size_t index = find(object);
    const size_t size = index < LENGTH ? blocks[index].size : 0;
    if (index < LENGTH) {
        scan(HT_SCAN_TIMELY, index);
        remember_life(&blocks[index]);
        if (old) {
            *old = blocks[index];
        } else {
            free_bitmap(&blocks[index]);
        }
        set_block(index, (ht_watched_block){0});
    }
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
    return size;
}

void ht_touches_restore(ht_watched_block *old, bool is_live) {
    if (!old->size) {
        return;
    }
    pthread_mutex_lock(&lock);
    const size_t index = is_live ? find_room(old->object) : LENGTH;
    if (index < LENGTH) {
        set_block(index, *old);
    } else {
        free_bitmap(old);
    }
    pthread_mutex_unlock(&lock);
}
