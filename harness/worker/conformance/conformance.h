/* The conformance suite: seeded random operations on any backend, judged against a plain model. */
#ifndef HT_CONFORMANCE_H
#define HT_CONFORMANCE_H

#include "allocators/backend.h"

#include <stdbool.h>

enum { HT_STEPS_TEXT_BYTES = 8192 };

/* It holds no pointers, so it can live in shared memory. `seed` and `setting` are kept current
 * while the suite runs, so they are known even if the backend crashes. */
typedef struct ht_breach {
    uint64_t seed;
    char rule[256];
    char setting[128];
    char steps[HT_STEPS_TEXT_BYTES]; /* a short sequence that breaks the rule, one operation a line
                                      */
} ht_breach;

typedef struct ht_conformance {
    uint64_t operations; /* changes asked of the tables; a batch counts as its length */
    uint64_t trials;     /* tables opened; neither figure counts the search for a short sequence */
    ht_breach breach;
    char steps_text[HT_STEPS_TEXT_BYTES]; /* the current trial so far, which tells how a crash came
                                             about */
} ht_conformance;

/* `options` follows the backend's option table. Returns false at the first broken rule. */
bool ht_conform(const ht_backend *backend, const ht_value *options, uint64_t seed,
                ht_conformance *result);

#endif
