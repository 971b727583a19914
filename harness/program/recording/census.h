/* Splits a recorded process's resident pages by whose they are, and adds that to its trace. */
#pragma once

#include "harness/program/recording/process_trace.h"
#include "harness/program/recording/resident_pages.h"

/* The trace must have every event from before the pages were read. It claims the pages. */
void ht_add_census(ht_process_trace *process, ht_resident_pages *pages, uint64_t anonymous_bytes,
                   uint64_t file_bytes);

/* Adds the last ledger again, as the kernel's counters and the calls since then have changed it. */
void ht_carry_census(ht_process_trace *process, uint64_t anonymous_bytes, uint64_t file_bytes);
