/* Reads the backends' own accounts of their memory. */
#pragma once

#include "base/os/rss.h"
#include "workloads/world/world.h"

/* All zeros but for its first two fields, it is ready. */
typedef struct ht_accounting {
    const ht_world *world;
    const ht_rss *rss;
    uint64_t next_heap_tick; /* when a heap that is slow to read is next read */
    uint64_t ignored_waits;  /* ticks that it asked to be left alone, and was not */
    struct {
        uint64_t footprint_bytes;
        uintptr_t program_break;
        uint64_t mapped_bytes; /* besides the break */
    } glibc;                   /* as last read; all 0 before that */
} ht_accounting;

/* At a tick's end. Fails if the accounts do not add up, or do not cover the live bytes. */
bool ht_account_tick(ht_accounting *accounting, uint64_t live_bytes, bool is_last, ht_usage *usage,
                     ht_error *error);

/* The footprint alone, at any moment between two calls to the backend. May be HT_UNKNOWN. */
uint64_t ht_account_footprint(ht_accounting *accounting);

/* Memory that a malloc already held, or counted as used, when the backend opened can hide this many
 * live bytes from its statistics and from the growth in RSS. */
#define HT_HEAD_START_BYTES ((uint64_t)512 << 10)
