/* Which of a scenario's backends lead in time and in memory, and which of them to choose. */
#ifndef HT_CHOICE_H
#define HT_CHOICE_H

#include "harness/analysis/relation.h"

/* Some of a scenario's cases. It starts as `{scenario}`, with none. */
typedef struct ht_field {
    const ht_scenario_run *scenario;
    size_t count;
    const ht_case **cases;
} ht_field;

/* Does nothing if the case is already there. */
void ht_field_add(ht_field *field, const ht_case *measured);
bool ht_field_has(const ht_field *field, const ht_case *measured);
void ht_field_free(ht_field *field);

/* The cases that ran to the end, and those of them that are known to fit any budget. */
ht_field ht_finished_cases(const ht_scenario_run *scenario);
ht_field ht_eligible_cases(const ht_scenario_run *scenario);

/* The cases that no other is shown to beat, the likeliest first. None whose figure is unknown. */
ht_field ht_field_leaders(const ht_field *field, ht_criterion criterion);

/* The likeliest to be best, leaving out those in `except`. NULL if there is none. */
const ht_case *ht_field_best(const ht_field *field, const ht_field *except, ht_criterion criterion);

/* Whether every case has enough passes for its time to be ranked. */
bool ht_field_is_timed(const ht_field *field);

/* What to choose for one purpose. */
typedef struct ht_pick {
    ht_field chosen;       /* the likeliest, and then those that are level with it */
    ht_field open_in_time; /* rivals that are neither beaten nor level with the likeliest */
    ht_field open_in_size;
} ht_pick;

typedef struct ht_selection {
    ht_field fastest;
    ht_field smallest;
    bool is_trade;      /* none is among both, so the two picks differ */
    ht_pick for_speed;  /* the smallest of the fastest */
    ht_pick for_memory; /* the fastest of the smallest */
    /* By a lesser criterion, a case that beats all of those. NULL if there is none. */
    const ht_case *also[HT_CRITERION_COUNT];
    ht_field chosen;    /* all of the above */
    ht_field undecided; /* both sides of every open question */
    ht_field beaten;    /* far behind a rival in time or peak, and ahead of it in nothing */
} ht_selection;

ht_selection ht_choose(const ht_field *field);
void ht_selection_free(ht_selection *choice);

/* Whether more timing passes of this case could settle the choice. */
bool ht_needs_more_rounds(const ht_selection *choice, const ht_case *measured);

#endif
