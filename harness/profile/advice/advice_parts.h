/* What the kinds of advice share: the evidence, and the words for sites and shares. */
#pragma once

#include "base/statistics/quantile.h"
#include "harness/profile/advice/advice_items.h"
#include "harness/profile/sites/profile.h"
#include "harness/run/run.h"

/* What a saving is given as a share of, from the best to the worst. */
typedef enum { HT_OF_PROGRAM, HT_OF_RECORDING, HT_OF_REPLAY } ht_share_basis;

typedef struct ht_evidence {
    const ht_run *run;
    const ht_scenario *replay;
    const ht_case *plain;       /* the replay with no route; NULL if it failed */
    const ht_scenario *program; /* NULL if the program itself did not run */
    const ht_case *as_is;       /* the program on its usual malloc, or NULL */
    ht_series real;             /* of `as_is`, where the program and the trace have frames */
    ht_profile profile;
    double timed_ticks; /* of the replay */

    /* The period is a mean frame of play, or without frames the whole run. */
    ht_share_basis basis;
    double period_ns;
    double period_ticks;
    double replay_ns; /* what `plain` takes for one period */
    double median_frame_ns;
} ht_evidence;

/* Each adds items, or lines on what was tried. The first two give gains as shares of the period. */
void ht_advise_on_changes(const ht_evidence *evidence, ht_advice *advice, bool *is_in_doubt);
void ht_advise_on_mallocs(const ht_evidence *evidence, ht_advice *advice, bool *is_in_doubt);
void ht_advise_on_growth(const ht_evidence *evidence, ht_advice *advice);
void ht_advise_on_spikes(const ht_evidence *evidence, ht_advice *advice);
void ht_advise_on_retention(const ht_evidence *evidence, ht_advice *advice);
void ht_advise_on_garbage(const ht_evidence *evidence, ht_advice *advice);

/* Sums up the savings, once they are ranked. */
void ht_advise_on_plan(const ht_evidence *evidence, ht_advice *advice);

/* The first gives the advice its ledger, and the second notes how full each of the engine's pools
 * is. */
void ht_describe_ledger(const ht_profile *profile, ht_advice *advice);
void ht_note_pools(const ht_profile *profile, ht_texts *notes);

/* Names the library and the line that calls it. Nobody can change the one, but may the other. */
void ht_append_library(char **text, const ht_profile_site *site);

/* Adds `text` to the notes, with the library that the site is in, and frees it. */
void ht_note_library(ht_advice *advice, char *text, const ht_profile_site *site);

/* At least 1 MiB, and a tenth of the peak. */
bool ht_is_much_memory(const ht_profile *profile, double bytes);

/* Takes over `text`. `habit` is NULL for advice that has no site. */
ht_advice_item *ht_advice_add(ht_advice *advice, const char *kind, char *text, double gain,
                              const ht_profile *profile, const ht_habit *habit);

void ht_advice_set_saving(ht_advice_item *item, ht_interval ns_per_tick, double share,
                          ht_share_basis basis, double cost_bytes);

/* "draw_labels (hud.cc:40) and 2 more sites", to free. */
char *ht_habit_subject(const ht_profile *profile, const ht_habit *habit);

/* Whether the mean frame is so far from the median that a share must say which it is of. */
bool ht_has_uneven_frames(const ht_evidence *evidence);

/* "0.4%" or "12%": no more digits than a measured share deserves. */
ht_str96 ht_show_rough_share(double share);

/* A count for each frame of play, "2,000 a frame"; or without frames, "51,000 in all". */
ht_str96 ht_show_rate(const ht_profile *profile, double count);

/* The machine may have been twice as fast or as slow in a trial as in the runs whose frames the
 * advice quotes. This keeps the share of a frame that was saved. */
ht_trial_facts ht_at_quoted_pace(const ht_evidence *evidence, ht_trial_facts trial);
