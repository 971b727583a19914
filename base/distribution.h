/* The distributions that a scenario can state: of sizes, and weighted lists of anything. */
#pragma once

#include "base/quantity.h"
#include "base/random.h"

#define HT_MAX_OBJECT_BYTES ((int64_t)2 << 30)

enum { HT_MIX_MAX = 32, HT_QUANTILE_STEPS = 1024 };

/* "90% 10, 10% 900", or one value alone. */
typedef struct ht_mix {
    size_t count;
    int64_t shares[HT_MIX_MAX];
    int64_t values[HT_MIX_MAX];
} ht_mix;

typedef enum { HT_SIZES_LISTED, HT_SIZES_UNIFORM, HT_SIZES_LOGNORMAL } ht_sizes_kind;

/* A mix, "uniform 100 150", or "lognormal 32 4KiB mean 256". */
typedef struct ht_sizes {
    ht_sizes_kind kind;
    int64_t min;
    int64_t max;
    int64_t mean; /* of a log-normal */
    ht_mix mix;
    uint32_t quantiles[HT_QUANTILE_STEPS + 1]; /* of a log-normal; drawing needs only integers */
} ht_sizes;

/* Values are at most HT_MAX_OBJECT_BYTES, and a size is at least 1. */
bool ht_mix_parse(const char *text, uint32_t type, ht_mix *mix, ht_error *error);
void ht_mix_spell(const ht_mix *mix, uint32_t type, char *text, size_t capacity);
int64_t ht_mix_draw(const ht_mix *mix, ht_random *random);

bool ht_sizes_parse(const char *text, ht_sizes *sizes, ht_error *error);
void ht_sizes_spell(const ht_sizes *sizes, char *text, size_t capacity);
size_t ht_sizes_draw(const ht_sizes *sizes, ht_random *random);
