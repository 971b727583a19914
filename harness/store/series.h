/* A case's figures for every tick, and their CSV file. */
#ifndef HT_SERIES_H
#define HT_SERIES_H

#include "base/error.h"

#include <stddef.h>

typedef enum {
    HT_TICK,
    HT_LIVE,
    HT_BIRTHS,
    HT_DEATHS,
    HT_DROPPED,
    HT_UPDATE_NS,
    HT_LOOKUP_NS,
    HT_DEATH_NS,
    HT_BIRTH_NS,
    HT_MAINTAIN_NS,
    HT_TICK_NS,
    HT_IO_NS,
    HT_LIVE_BYTES,
    HT_PADDING_BYTES,
    HT_METADATA_BYTES,
    HT_HOLE_BYTES,
    HT_SPARE_BYTES,
    HT_FOOTPRINT_BYTES,
    HT_RSS_BYTES,
    HT_FRAGMENTATION,
    HT_WASTE,
    HT_MOVED_BYTES,
    HT_BORN_BYTES,
    HT_EVICTED,
    HT_SNAPSHOTS,
    HT_GROWTHS,
    HT_STALE_LOOKUPS,
    HT_HISTORY_MISSES,
    HT_PEAK_LIVE_BYTES,
    HT_PEAK_FOOTPRINT_BYTES,
    HT_PEAK_RSS_BYTES,
    HT_SHUTDOWN_NS,
    HT_COLUMN_COUNT
} ht_column;

const char *ht_column_name(ht_column column);

/* Row n is tick n, from start-up at 0. NaN is unknown. */
typedef struct ht_series {
    size_t length;
    double *columns[HT_COLUMN_COUNT]; /* NULL for one that the series lacks */
} ht_series;

/* Starts with the ticks alone. */
ht_series ht_series_make(size_t length);
void ht_series_free(ht_series *series);

/* The column, added as all unknown if it is missing. */
double *ht_series_column(ht_series *series, ht_column column);

/* NaN for a missing column, and past the end. */
double ht_series_at(const ht_series *series, ht_column column, size_t tick);

bool ht_series_write(const ht_series *series, const char *path, ht_error *error);

/* Passes over columns that it does not know. `name` stands for the text in errors. */
bool ht_series_parse(ht_series *series, const char *text, size_t length, const char *name,
                     ht_error *error);
bool ht_series_read(ht_series *series, const char *path, ht_error *error);

#endif
