/* The writer of one format, and those that there are. */
#pragma once

#include "harness/profile/sites/profile.h"
#include "harness/run/run.h"

typedef bool ht_format_writer(const ht_run *run, FILE *stream, ht_error *error);

ht_format_writer ht_write_gbench, ht_write_github_action, ht_write_bencher, ht_write_chrome_trace,
    ht_write_csv;

/* For the formats that hold a profile's call stacks. */
typedef void ht_stack_writer(const ht_profile *profile, FILE *stream);

ht_stack_writer ht_write_speedscope, ht_write_pprof, ht_write_folded;
