/* The timed loops of a [system], for either layout.
 *
 * A system is a few steps, each pairing a field that it reads with one that it writes. A step adds
 * the read field's words to the written one's. Written words that are left over rise by one, and
 * read ones go into a total. */
#pragma once

#include "workloads/churn/field_plan.h"

typedef struct ht_system_step {
    size_t written; /* fields by number */
    size_t read;
    size_t written_offset; /* in a row */
    size_t read_offset;
    size_t written_bytes; /* 0 for no field */
    size_t read_bytes;
} ht_system_step;

typedef struct ht_system {
    const ht_table *table;
    size_t step_count;
    ht_system_step steps[HT_FIELDS_MAX];
    uint32_t total; /* of its latest run */
} ht_system;

ht_system ht_system_make(const ht_table *table, const ht_system_plan *plan);

/* Takes an ht_system. */
void ht_system_run(void *system);
