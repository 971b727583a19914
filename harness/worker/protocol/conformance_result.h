/* What the conformance suite found. */
#pragma once

#include <stdbool.h>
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

/* What steady churn of a small live set did to the backend's memory. */
typedef struct ht_reuse {
    bool is_lacking;
    bool has_run_out;
    uint64_t freed_bytes;
    uint64_t spread_bytes; /* over new addresses or resident pages */
} ht_reuse;

typedef struct ht_conformance {
    uint64_t operations; /* changes asked of the tables; a batch counts as its length */
    uint64_t trials;     /* tables opened; neither figure counts the search for a short sequence */
    uint64_t threads;    /* started, to try HT_THREAD_SAFE */
    char threads_cut_short[64]; /* the cause, if they were */
    ht_reuse reuse;
    ht_breach breach;
    char steps_text[HT_STEPS_TEXT_BYTES]; /* the current trial so far, to explain a crash */
} ht_conformance;
