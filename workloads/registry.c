#include "workloads/registry.h"

extern const ht_workload ht_churn_workload, ht_log_workload, ht_ecosystem_workload,
    ht_levels_workload;

const ht_workload *const ht_workloads[] = {
    &ht_churn_workload,
    &ht_log_workload,
    &ht_ecosystem_workload,
    &ht_levels_workload,
    &ht_trace_workload,
    &ht_program_workload,
    NULL,
};

const ht_workload *ht_workload_named(const char *name) {
    const ht_workload *const *workload = ht_workloads;
    while (*workload && !ht_name_equal((*workload)->name, name)) {
        workload++;
    }
    return *workload;
}
