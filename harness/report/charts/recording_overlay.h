/* A new recording drawn over the old one. */
#pragma once

#include "harness/profile/sites/profile.h"
#include "harness/report/charts/figures.h"

/* Gives no figures unless both have frames. `profiles` is the base and the new. */
bool ht_recording_figures(const ht_profile *const profiles[2], ht_figure_sink sink, void *context,
                          ht_error *error);
