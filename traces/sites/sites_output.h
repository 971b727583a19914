/* A trace's call sites as text and as JSON. */
#pragma once

#include "traces/sites/sites.h"

#include <jansson.h>

/* Prints the busiest, or nothing if there are none. */
void ht_sites_print(const ht_sites *sites, const ht_trace_summary *summary, FILE *stream);

/* An array of them all. */
json_t *ht_sites_describe(const ht_sites *sites, const ht_call_stacks *stacks,
                          const ht_trace_summary *summary);
