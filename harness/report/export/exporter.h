/* The writer of one format, and those that there are. */
#pragma once

#include "harness/store/run.h"

typedef bool ht_format_writer(const ht_run *run, FILE *stream, ht_error *error);

ht_format_writer ht_write_gbench, ht_write_github_action, ht_write_bencher, ht_write_chrome_trace,
    ht_write_csv;
