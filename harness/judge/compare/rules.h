/* How far a metric may move before a comparison calls it a change: the defaults, and a user's
 * rules on top of them. docs/ci.md describes both. */
#pragma once

#include "harness/run/run.h"
#include "traces/sites/place.h"

/* A change counts only when it is beyond both allowances. All zeros is exact. */
typedef struct ht_tolerance {
    bool is_ignored;
    double relative; /* a fraction of the base value */
    double absolute; /* in the metric's unit */
} ht_tolerance;

typedef struct ht_rule {
    char *pattern;     /* of case ids; NULL for every case */
    bool is_for_sites; /* the pattern is of functions and files instead */
    const ht_metric *metric;
    ht_tolerance tolerance;
} ht_rule;

/* All zeros is no rules. */
typedef struct ht_rules {
    size_t count;
    ht_rule *items;
} ht_rules;

/* Free the rules even if this fails. */
bool ht_rules_read(ht_rules *rules, const char *path, ht_error *error);
void ht_rules_free(ht_rules *rules);

bool ht_rule_covers(const ht_rule *rule, const char *case_id);

/* The last rule that speaks of this metric in this case, or NULL. */
const ht_rule *ht_rule_for(const ht_rules *rules, const char *case_id, const ht_metric *metric);

/* The same for a call site. `metric` may be NULL, which no rule speaks of. */
bool ht_rule_covers_site(const ht_rule *rule, const ht_place *place);
bool ht_has_site_rule(const ht_rules *rules, const ht_metric *metric);
const ht_rule *ht_rule_for_site(const ht_rules *rules, const ht_place *place,
                                const ht_metric *metric);

ht_tolerance ht_default_tolerance(const ht_metric *metric, const ht_case *base,
                                  const ht_case *next);

/* False if either value is unknown. */
bool ht_is_beyond(ht_tolerance tolerance, double base, double next);
