/* What a `levels` scenario says about its zones: their budgets, their overlays, and which of them
 * are loaded together. Reading it allocates nothing. */
#pragma once

#include "base/settings.h"

enum { HT_ZONES_MAX = 64, HT_LOADS_MAX = 256 };

/* Bit n stands for zone n. */
typedef uint64_t ht_zone_set;

typedef struct ht_level_zone {
    size_t section;
    const char *name;
    size_t static_bytes; /* every category but the entities */
    size_t entity_bytes;
    ht_zone_set overlays;
} ht_level_zone;

typedef struct ht_level_load {
    const char *name;
    ht_zone_set zones; /* their overlays included */
} ht_level_load;

typedef struct ht_level_config {
    size_t zone_count;
    ht_level_zone zones[HT_ZONES_MAX];
    size_t load_count;
    ht_level_load loads[HT_LOADS_MAX];
} ht_level_config;

extern const ht_option ht_level_zone_options[];
extern const ht_option ht_level_load_options[];

/* Fails, with the sums, if any load needs more than the scenario's `total`. */
bool ht_level_read(ht_level_config *config, const ht_settings *scenario, ht_error *error);

static inline bool ht_zone_set_has(ht_zone_set set, size_t zone) {
    return set >> zone & 1;
}
