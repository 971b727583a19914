/* Which of a scenario's backends lead in time and in memory, and which of them to choose. */
#pragma once

#include "harness/judge/relation.h"

/* Some of a scenario's cases. It starts as `{scenario}`, with none. */
typedef struct ht_case_set {
    const ht_scenario *scenario;
    size_t count;
    const ht_case **cases;
} ht_case_set;

/* Does nothing if the case is already there. */
void ht_case_set_add(ht_case_set *set, const ht_case *measured);
bool ht_case_set_has(const ht_case_set *set, const ht_case *measured);
void ht_case_set_free(ht_case_set *set);

/* "a, b and c". */
void ht_append_labels(char **text, const ht_case_set *set);

/* The cases that ran to the end, and those of them that are known to fit any budget. None is
 * eligible where there is to be no verdict. */
ht_case_set ht_finished_cases(const ht_scenario *scenario);
ht_case_set ht_eligible_cases(const ht_scenario *scenario);

/* The cases that no other is shown to beat, the likeliest first. None whose figure is unknown. */
ht_case_set ht_case_set_leaders(const ht_case_set *set, ht_criterion criterion);

/* The likeliest to be best, leaving out those in `except`. NULL if there is none. */
const ht_case *ht_case_set_best(const ht_case_set *set, const ht_case_set *except,
                                ht_criterion criterion);

/* Whether every case has enough passes for its time to be ranked. */
bool ht_case_set_is_timed(const ht_case_set *set);

/* What to choose for one purpose. */
typedef struct ht_pick {
    ht_case_set chosen;       /* the likeliest, and then those that are level with it */
    ht_case_set open_in_time; /* rivals that are neither beaten nor level with the likeliest */
    ht_case_set open_in_size;
} ht_pick;

typedef struct ht_selection {
    /* Those that may be the first choice. A backend that was told its peak in advance is one only
     * if it was asked for, or if there is no other. */
    ht_case_set candidates;
    ht_case_set fastest; /* of those */
    ht_case_set smallest;
    bool is_trade;      /* none is among both, so the two picks differ */
    ht_pick for_speed;  /* the smallest of the fastest */
    ht_pick for_memory; /* the fastest of the smallest */
    /* One that is no candidate, and beats both picks in time or in peak. It may be NULL. */
    const ht_case *with_foresight;
    /* By a lesser criterion, the best case, if it beats all of those. NULL otherwise. */
    const ht_case *also[HT_CRITERION_COUNT];
    ht_case_set chosen;    /* all of the above */
    ht_case_set undecided; /* both sides of every open question */
    ht_case_set beaten;    /* far behind a rival in time or peak, and ahead of it in nothing */
} ht_selection;

ht_selection ht_choose(const ht_case_set *set);
void ht_selection_free(ht_selection *choice);
