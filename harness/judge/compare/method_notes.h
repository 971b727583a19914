/* Says what a comparison sets aside because the two runs' methods differ. */
#pragma once

#include "base/memory.h"
#include "harness/run/run.h"

/* Adds a line for each change that moves a judged figure of a case that both runs have. */
void ht_note_method_changes(const ht_run *base, const ht_run *next, ht_texts *notes);
