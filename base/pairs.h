/* Values by name, in the order in which they were first set. */
#pragma once

#include "base/memory.h"

/* A text, or else a number. With a NULL text and a number of NaN, the name has no value. */
typedef struct ht_pair {
    char *key;
    char *text;
    double number;
} ht_pair;

/* All zeros is empty. */
typedef struct ht_pairs {
    size_t count;
    ht_pair *items;
} ht_pairs;

/* Both copy what they are given. Adding does not look for the key first. */
void ht_pairs_add(ht_pairs *pairs, const char *key, const char *text, double number);
void ht_pairs_set(ht_pairs *pairs, const char *key, const char *text, double number);

ht_pairs ht_pairs_copy(const ht_pairs *pairs);
void ht_pairs_free(ht_pairs *pairs);

/* A missing key gives NULL, and "". */
const ht_pair *ht_pairs_find(const ht_pairs *pairs, const char *key);
const char *ht_pairs_text(const ht_pairs *pairs, const char *key);

/* Either may be NULL, which equals only NULL. */
bool ht_have_same_value(const ht_pair *left, const ht_pair *right);
