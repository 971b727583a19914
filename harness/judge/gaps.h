/* What a verdict should have covered and could not. While there is a gap, no gate passes. */
#pragma once

#include "base/memory.h"
#include "harness/run/run.h"

/* What a recording or a program's run tells of its own completeness. */
typedef struct ht_coverage {
    ht_program_end end;
    uint64_t frame; /* the last that began; 0 without frames */
    bool is_cut_short;
    uint64_t lost_processes;
    uint64_t unseen_bytes;
    uint64_t peak_bytes;
    uint64_t larger_process_bytes; /* the peak RSS of one that may as well have been the program */
} ht_coverage;

ht_coverage ht_coverage_of(const ht_scenario *scenario);

/* Whether even the frames that it has may be incomplete. */
bool ht_lacks_allocations(ht_coverage coverage);

/* Adds a sentence for each gap. `whose` goes before "program" and "recording": "", "base " or "new
 * ".
 */
void ht_add_coverage_gaps(ht_texts *gaps, ht_coverage coverage, uint64_t success_code,
                          const char *whose);

/* The same for two sides. An exit code that both have is their way of ending. */
void ht_add_gaps_of_both(ht_texts *gaps, ht_coverage base, ht_coverage next);

/* For undecided growth. `site` is NULL or "" for the whole heap. */
void ht_add_growth_gap(ht_texts *gaps, const char *site, ht_growth growth);

/* Whether a case bears on a gate. In a profile, only the program as it is does. */
bool ht_is_gated(const ht_run *run, const ht_case *measured);

/* A scenario's coverage, and the limits of its budget that cannot be checked. */
void ht_add_gaps_of_work(ht_texts *gaps, const ht_run *run, const ht_scenario *scenario);

/* Those, and the cases that failed. */
void ht_add_gaps(ht_texts *gaps, const ht_run *run, const ht_scenario *scenario);
