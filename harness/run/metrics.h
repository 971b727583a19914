/* The figures that sum up a case. One table names them, and says how each comes from the series
 * and how well it repeats. */
#pragma once

#include "allocators/backend.h"
#include "base/text.h"
#include "harness/run/series.h"

#include <stddef.h>
#include <stdint.h>

typedef enum {
    HT_TOTAL,
    HT_PEAK,
    HT_FIRST,
    HT_FINAL,
    HT_MEAN, /* over all ticks; an unknown tick takes the last known value */
    HT_P50,
    HT_P99,
    HT_ALLOCATOR_TOTAL, /* of the tick less its update and lookups */
    HT_GROWTH,          /* as base/statistics/growth.h defines it */
    HT_NOT_IN_SERIES
} ht_reduction;

typedef enum {
    HT_OF_WORK,       /* repeats exactly, and is the same on every backend */
    HT_OF_ACCOUNTING, /* repeats exactly where the case's `exact` is true, and closely elsewhere */
    HT_OF_RSS,        /* repeats closely */
    HT_OF_INSTRUCTIONS,
    HT_OF_TIME /* noisy; the median over the passes, and taken after the warm-up */
} ht_metric_kind;

typedef struct ht_metric {
    const char *name;
    const char *words; /* its name for a reader */
    uint32_t unit;     /* HT_OPTION_COUNT, _BYTES, _TIME, or _SHARE for a fraction from 0 to 1 */
    ht_metric_kind kind;
    ht_column column;
    ht_reduction reduction;
    const char *help;
    size_t place; /* in ht_metric_values, for those that a run stores */
} ht_metric;

enum {
#define METRIC(name, ...) HT_PLACE_OF_##name,
#include "harness/run/columns.def"
    HT_METRIC_COUNT
};

/* NaN is unknown. */
typedef struct ht_metric_values {
    union {
        struct {
#define METRIC(name, ...) double name;
#include "harness/run/columns.def"
            double worst_repeating_tick_ns;
        };
        double at[HT_METRIC_COUNT + 1];
    };
    bool is_unlisted[HT_METRIC_COUNT + 1]; /* the release that stored them had no such metric */
} ht_metric_values;

ht_metric_values ht_unknown_metrics(void);

#define HT_METRIC(name) (&ht_metrics[HT_PLACE_OF_##name])

/* A NULL name ends the list. */
extern const ht_metric ht_metrics[];

/* A pass's time in the tick whose median over the passes is greatest. It is stored and compared,
 * but is no metric that a user can name. */
extern const ht_metric ht_worst_tick;

/* Those that only a comparison of recordings has. No run stores them, and they are not `named`. */
extern const ht_metric ht_recording_metrics[];

const ht_metric *ht_metric_named(const char *name);

/* Of either list, the one whose name is exactly the first `length` bytes of `text`; or NULL. */
const ht_metric *ht_metric_spelled(const char *text, size_t length);

/* Whether it covers only play: the frames after start-up and the warm-up, and before shutdown. */
bool ht_is_of_play(const ht_metric *metric);

/* Rounded for a reader, with its unit. */
ht_str96 ht_metric_show(const ht_metric *metric, double value);
