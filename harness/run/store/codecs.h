/* The JSON of those members of a run that are more than a field each. */
#pragma once

#include "base/formats/json_struct.h"

/* ht_metric_values. Each writes what is known, and null for what its owner should have known. */
extern const ht_json_codec ht_case_metrics_codec;
extern const ht_json_codec ht_time_metrics_codec;
extern const ht_json_codec ht_memory_metrics_codec;
extern const ht_json_codec ht_limits_codec;

extern const ht_json_codec ht_judged_codec; /* a pass's `judged` */
extern const ht_json_codec ht_ending_codec; /* ht_end_facts */

/* A swept key's values and their labels are two lists, and are read in that order. */
extern const ht_json_codec ht_values_codec;
extern const ht_json_codec ht_labels_codec;

/* The method of a run or a pass. The first release named none, and the second had a table. */
size_t ht_method_of(const json_t *owner);
