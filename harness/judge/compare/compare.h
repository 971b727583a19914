/* The verdict on a new run against a base run, as plain data. harness/report/tables/comparison.h
 * writes it out. It points into both runs, so they must outlive it. */
#pragma once

#include "base/memory.h"
#include "harness/judge/compare/rules.h"

#define HT_NO_TICK SIZE_MAX

/* From the mildest up: a whole takes the gravest verdict of its parts. */
typedef enum {
    HT_UNCHANGED,
    HT_ADDED,
    HT_IMPROVED,
    HT_NOT_COMPARABLE,
    HT_REGRESSED,
    HT_JUDGEMENT_COUNT
} ht_judgement;

/* A metric that moved beyond its tolerance; or any metric of a recorded program as a whole. */
typedef struct ht_metric_change {
    const ht_metric *metric;
    ht_judgement judgement;
    double base;
    double next; /* NaN if it is no longer reported */
    ht_tolerance tolerance;
    size_t tick; /* where its series first part by as much, or HT_NO_TICK */
} ht_metric_change;

typedef struct ht_case_comparison {
    const char *id;
    const char *scenario_key;
    const ht_case *base; /* NULL for a new case */
    const ht_case *next; /* NULL for a lost one */
    ht_judgement judgement;
    ht_texts findings; /* what the changes do not say: a status, a checksum, a likely cause */
    size_t change_count;
    ht_metric_change *changes;
} ht_case_comparison;

typedef struct ht_comparison {
    const ht_run *base; /* both are NULL in a comparison of recordings */
    const ht_run *next;
    const struct ht_profile *profiles[2]; /* of the base and the new recording; NULL for runs */
    ht_texts site_names;                  /* which the ids of their cases point into */
    ht_judgement judgement;
    size_t counts[HT_JUDGEMENT_COUNT]; /* of cases */
    size_t case_count;
    ht_case_comparison *cases; /* the base's in order, then the new ones */
    ht_texts obstacles;        /* sentences on why the runs as a whole are not comparable */
    ht_texts notes;            /* sentences on what was set aside, and why */
} ht_comparison;

/* Fails on a damaged series. Free the comparison even then. */
bool ht_compare(ht_comparison *comparison, const ht_run *base, const ht_run *next,
                const ht_rules *rules, ht_error *error);
void ht_comparison_free(ht_comparison *comparison);

/* The steps that every kind of comparison takes. Adding a case moves the earlier ones. */
ht_case_comparison *ht_add_case(ht_comparison *comparison, const char *key, const char *id);
void ht_add_change(ht_case_comparison *result, ht_metric_change change);
void ht_note_idle_rule(ht_comparison *comparison, const ht_rule *rule);
void ht_comparison_sum_up(ht_comparison *comparison, const ht_rules *rules);
