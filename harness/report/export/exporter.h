/* The writer of one format, and those that there are. */
#ifndef HT_EXPORTER_H
#define HT_EXPORTER_H

#include "harness/store/run.h"

typedef struct ht_exporter {
    const char *name;
    bool holds_failed_cases;
    bool reads_series;
    bool (*write)(const ht_run *run, FILE *stream, ht_error *error);
} ht_exporter;

extern const ht_exporter ht_gbench_exporter;
extern const ht_exporter ht_github_action_exporter;
extern const ht_exporter ht_bencher_exporter;
extern const ht_exporter ht_chrome_trace_exporter;
extern const ht_exporter ht_csv_exporter;

#endif
