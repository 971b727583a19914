/* A case's figures for every tick, and their CSV file. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef enum {
#define COLUMN(id, ...) HT_##id,
#include "harness/run/columns.def"
    HT_COLUMN_COUNT
} ht_column;

typedef struct ht_column_info {
    const char *name;
    uint32_t unit; /* as a metric's */
    const char *help;
} ht_column_info;

extern const ht_column_info ht_columns[HT_COLUMN_COUNT];

const char *ht_column_name(ht_column column);

/* The column that holds each tick's high-water mark of this one; or itself, if there is none. */
ht_column ht_high_water_column(ht_column column);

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

/* Passes over columns that it does not know. */
bool ht_series_read(ht_series *series, const char *path, ht_error *error);
