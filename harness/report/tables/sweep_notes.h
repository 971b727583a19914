#pragma once

#include "harness/run/run.h"

/* Who leads where across a sweep. None for a run that sweeps no key, or more than two. */
void ht_sweep_notes(const ht_run *run, ht_texts *notes);
