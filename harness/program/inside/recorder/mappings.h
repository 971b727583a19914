/* The program's own mappings, and how much of each is resident. Call these within
 * `ht_own_work_begin`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A forked child keeps its parent's, and reports them once it is first asked to measure. */
void ht_mappings_start(void);

void ht_mappings_add(uintptr_t start, size_t bytes, uint64_t stack);
bool ht_mappings_hold(uintptr_t address);

/* Comes before the pages go, so that what they came to is seen. The first forgets the range. */
void ht_mappings_cut(uintptr_t start, size_t bytes);
void ht_mappings_before_discard(uintptr_t start, size_t bytes);

/* New mappings are always measured at a frame's end, and the others as time allows. */
void ht_mappings_measure(bool is_urgent);
void ht_mappings_measure_if_due(void);
