/* A trace's call sites as text and as JSON. */
#pragma once

#include "traces/sites/sites.h"

#include <jansson.h>

/* Prints the busiest, or nothing if there are none. */
void ht_sites_print(const ht_sites *sites, const ht_trace_summary *summary, FILE *stream);

/* An object with "sites", which has them all, and "inferred_wrappers". */
json_t *ht_sites_describe(const ht_sites *sites, const ht_trace_summary *summary);
