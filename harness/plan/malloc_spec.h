/* From a malloc backend's options to the library and settings that its workers get. */
#pragma once

#include "harness/plan/spec.h"

/* Fills in the spec's `heap`, `heap_path` and `notes`, and proves them in a worker. */
bool ht_malloc_spec_resolve(ht_spec *spec, ht_error *error);

/* Adds the spec's notes, and one for each setting that this scenario leaves with no effect. */
void ht_malloc_spec_note(const ht_spec *spec, const ht_settings *scenario, ht_texts *notes);

/* In ticks; 0 for never. */
uint64_t ht_malloc_trim_period(const ht_spec *spec);
