/* One timing pass as `heaptick pass` prints it, and as `ab` reads it from another build. */
#pragma once

#include "base/error.h"
#include "harness/run/metrics.h"

#include <stdio.h>

typedef struct ht_lone_pass {
    ht_str96 checksum; /* "" for a program */
    size_t method;
    ht_metric_values metrics;
    ht_metric_values unpreempted_metrics; /* an older build gives neither of these two */
    double gauge_ns;
} ht_lone_pass;

void ht_lone_pass_print(const ht_lone_pass *pass, FILE *stream);

/* Whether the output holds one, at the start of a line. */
bool ht_lone_pass_parse(ht_lone_pass *pass, const char *output);
