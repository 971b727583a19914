/* Finds why a malloc keeps memory that is free, from where the live blocks really lie. */
#pragma once

#include "harness/program/recording/process_trace.h"
#include "harness/program/recording/resident_pages.h"

/* The kinds of range in which a malloc keeps its blocks. */
enum { HT_REGION_BREAK, HT_REGION_ARENA, HT_REGION_MAPPED };

/* The regions' pages must not be claimed yet. */
ht_retention ht_find_retention(const ht_process_trace *process, const ht_resident_pages *pages,
                               const ht_ranges *regions);
