/* What the conformance suite found. */
#pragma once

#include <stdint.h>

enum { HT_STEPS_TEXT_BYTES = 8192 };

/* `seed` and `setting` are kept current
 * while the suite runs, so they are known even if the backend crashes. */
typedef struct ht_breach {
    uint64_t seed;
    char rule[256];
    char setting[128];
    char steps[HT_STEPS_TEXT_BYTES]; /* a short way to break the rule, an operation a line */
} ht_breach;

typedef struct ht_conformance {
    uint64_t operations; /* changes asked of the tables; a batch counts as its length */
    uint64_t trials;     /* tables opened; neither figure counts the search for a short sequence */
    ht_breach breach;
    char steps_text[HT_STEPS_TEXT_BYTES]; /* the current trial so far, to explain a crash */
} ht_conformance;
