/* A saved run, or a profile's call stacks, in other tools' formats. See docs/reports.md. */
#pragma once

#include "harness/report/export/exporter.h"

typedef struct ht_exporter {
    const char *name;
    bool holds_failed_cases;
    bool reads_series;
    bool is_binary;
    ht_format_writer *write; /* it has one of these two */
    ht_stack_writer *write_stacks;
} ht_exporter;

/* NULL if there is none. */
const ht_exporter *ht_exporter_named(const char *name, ht_error *error);

/* Reads all that the exporter will, so that a damaged run is refused before any output. */
bool ht_export_check(const ht_exporter *exporter, const ht_run *run, ht_error *error);
