/* Which tables a `churn` scenario declares, and where each one's keys are found. */
#pragma once

#include "workloads/workload.h"

/* In the order of their words. */
enum {
    HT_VICTIMS_RANDOM,
    HT_VICTIMS_OLDEST,
    HT_VICTIMS_NEWEST,
    HT_VICTIMS_LIFETIMES,
    HT_VICTIMS_EXPIRED
};
#define HT_VICTIMS_WORDS "random|oldest|newest|lifetimes|expired"

#define HT_CHURN_SIZE "32"
#define HT_CHURN_LIFETIMES "100"

/* The keys of a [table] that describe its objects. Any of them declares the table. */
extern const ht_option ht_churn_table_options[];

typedef struct ht_churn_keys {
    const ht_settings *scenario;
    size_t section;
    bool reads_top; /* where the section lacks a key; only `entities` does */
} ht_churn_keys;

ht_churn_keys ht_churn_keys_of(const ht_settings *scenario, const char *table);

/* NULL, "" and `otherwise` for a key that has no value. */
const ht_setting *ht_churn_key(ht_churn_keys keys, const char *key);
const char *ht_churn_text(ht_churn_keys keys, const char *key);
size_t ht_churn_number(ht_churn_keys keys, const char *key, size_t otherwise);

bool ht_churn_ignores_key(const ht_settings *scenario, const char *key);

size_t ht_churn_victims(ht_churn_keys keys);
bool ht_churn_uses_lifetimes(const ht_settings *scenario, const ht_workload_plan *workload_plan,
                             size_t table);

/* The count of tables if it names none of them. */
size_t ht_churn_table_of_phase(const ht_settings *scenario, const ht_workload_plan *workload_plan,
                               size_t phase);

bool ht_churn_declare(const ht_settings *scenario, ht_workload_plan *workload_plan,
                      ht_error *error);
