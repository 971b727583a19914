/* How figures are obtained changes between releases. Each method has a version, kept in run.json,
 * and one table says which figures each new version moved. */
#pragma once

#include "harness/run/run.h"

/* Lists are separated by commas. A NULL `workloads` or `backends` stands for all of them. */
typedef struct ht_method_change {
    const char *method;
    int version;         /* the first that has this change */
    const char *summary; /* a clause that says what the newer version does */
    const char *metrics; /* shell patterns */
    const char *workloads;
    const char *backends;    /* built-in ones, whether a case chose them or a table is pinned */
    const char *nonzero_key; /* if not NULL, only scenarios that set this key above 0 */
    const char *case_flag;   /* if not NULL, only cases whose newer run has this field true */
    const char *unknown;     /* if not NULL, only cases whose newer run lacks this metric */
    double least_births;     /* only cases whose newer run has at least this many */
    struct {
        const char *key; /* if not NULL, only scenarios that went from one default to the other */
        const char *older;
        const char *newer;
    } preset;
    const char *older_statuses; /* how a case may end early under that version alone */
    const char *newer_statuses;
} ht_method_change;

/* A NULL method ends the list. */
extern const ht_method_change ht_method_changes[];

/* This build's versions, for "methods" in run.json. */
json_t *ht_describe_methods(void);

/* A method that the run does not name is at version 1. */
int ht_method_version(const ht_run *run, const char *method);

/* Whether the run names a version that this build has never heard of. */
bool ht_has_later_methods(const ht_run *run);

bool ht_run_has_change(const ht_run *run, const ht_method_change *change);

/* A scenario of a run, and one of its cases where a function needs one. */
typedef struct ht_subject {
    const ht_run *run;
    const ht_scenario *scenario;
    const ht_case *measured;
} ht_subject;

/* The two subjects may come in either order. */

/* Whether only one of the two cases has the change, and it bears on them. */
bool ht_change_separates(const ht_method_change *change, ht_subject one, ht_subject other);

bool ht_change_moves(const ht_method_change *change, const ht_metric *metric);

/* Whether a change of method moves this metric between the two cases. */
bool ht_method_differs(ht_subject one, ht_subject other, const ht_metric *metric);

/* Whether a setting differs only because its default changed. Needs no cases. */
bool ht_is_changed_default(ht_subject one, ht_subject other, const char *key);

/* A change that can account for `ended` stopping earlier than `other`, or NULL. */
const ht_method_change *ht_change_behind_status(ht_subject ended, ht_subject other);
