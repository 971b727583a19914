/* A memory pass's readings: each tick's end, and its high-water marks.
 *
 * Memory is read after every phase that can take more, and wherever the workload says that it is
 * about to fall. What rises and falls again between two readings, as inside a realloc, is caught by
 * the kernel's own high-water mark. */
#pragma once

#include "harness/worker/accounting.h"
#include "harness/worker/protocol/job.h"

typedef struct ht_memory_sampler {
    ht_rss rss;
    ht_accounting accounting;
    ht_resident at_start;  /* without the harness's scratch memory */
    uint64_t loaded_bytes; /* that plug-ins held before that */
    uint64_t peak_error_bytes;
    long fault_count; /* at the last phase's end */
    uint64_t peak_rss_bytes;
    uint64_t peak_footprint_bytes;
} ht_memory_sampler;

/* Takes the baseline, and becomes the world's meter. Call it just before the world opens. */
bool ht_sampler_start(ht_memory_sampler *sampler, ht_world *world, const ht_job *job,
                      uint64_t loaded_bytes, ht_error *error);

/* Fills in the memory figures of a sample that has its live bytes. Fails if they cannot be true. */
bool ht_sampler_end_tick(ht_memory_sampler *sampler, bool is_last, ht_sample *sample,
                         ht_error *error);
