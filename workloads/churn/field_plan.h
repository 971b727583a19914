/* Reads a table's `fields`, and the [system] sections that name them. */
#pragma once

#include "workloads/workload.h"

/* Fields are made of words of this size, which systems compute with. */
enum { HT_WORD_BYTES = 4 };

extern const ht_option ht_system_options[];

/* Fields by number. One that is written is not also listed as read. */
typedef struct ht_system_plan {
    size_t table;
    size_t read_count;
    size_t write_count;
    uint8_t reads[HT_FIELDS_MAX];
    uint8_t writes[HT_FIELDS_MAX];
} ht_system_plan;

/* Gives the table its fields, and their sum as its size. The error does not say where they stand.
 */
bool ht_plan_fields(const char *text, ht_table_plan *table, ht_error *error);

bool ht_plan_system(const ht_settings *scenario, const ht_workload_plan *workload_plan,
                    size_t section, ht_system_plan *system, ht_error *error);
