/* What memory had to do with a slow frame. */
#pragma once

#include "harness/profile/advice/advice_parts.h"

typedef enum {
    HT_NOT_MEMORY,
    HT_CAUSE_ALLOCATION,
    HT_CAUSE_FREES,
    HT_CAUSE_FIRST_TOUCH,
    HT_CAUSE_MALLOC,
    HT_CAUSE_COLLECTOR,
    HT_CAUSE_COUNT
} ht_cause;

extern const char *const ht_cause_names[HT_CAUSE_COUNT];

typedef struct ht_hitch {
    size_t tick;
    double frame_ns;
    bool is_real; /* that is the unrecorded program's time */
    ht_cause cause;
    double cause_ns;
    const ht_tick_leader *leader; /* the site with most of it, or NULL */
} ht_hitch;

/* What each cause takes of a usual frame. */
typedef struct ht_usual_costs {
    double ns[HT_CAUSE_COUNT];
} ht_usual_costs;

ht_usual_costs ht_usual_costs_of(const ht_evidence *evidence);

/* The unrecorded program's time for it; NaN unless its frames are those of the trace. */
double ht_real_frame_ns(const ht_evidence *evidence, size_t tick);

ht_hitch ht_explain_frame(const ht_evidence *evidence, const ht_usual_costs *usual, size_t tick);

/* " Freeing takes about 9 ms of it (60%).", unless memory was not the cause. */
void ht_append_cause(char **text, const ht_hitch *hitch);
