#ifndef HT_SWEEP_NOTES_H
#define HT_SWEEP_NOTES_H

#include "harness/store/run.h"

/* Who leads where across a sweep. None for a run that sweeps no key, or more than two. */
void ht_sweep_notes(const ht_run *run, ht_texts *notes);

#endif
