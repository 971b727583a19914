/* What a sweep shows: curves for one key, a map of winners for two, and where the winner changes.
 */
#ifndef HT_SWEEPS_H
#define HT_SWEEPS_H

#include "harness/report/charts/figures.h"

/* Neither adds anything for a run that is no sweep, or that sweeps more than two keys. */
bool ht_sweep_figures(const ht_run *run, ht_figure_sink sink, void *context, ht_error *error);
void ht_sweep_notes(const ht_run *run, ht_texts *notes);

#endif
