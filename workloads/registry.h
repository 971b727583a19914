/* The list of workloads. */
#pragma once

#include "workloads/workload.h"

extern const ht_workload ht_trace_workload, ht_program_workload;

/* NULL ends the list. */
extern const ht_workload *const ht_workloads[];

const ht_workload *ht_workload_named(const char *name);
