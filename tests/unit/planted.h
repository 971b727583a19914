/* Run folders written from given series, for tests of what reads them. */
#ifndef HT_PLANTED_H
#define HT_PLANTED_H

#include "harness/run/store/fields.h"

/* A complete run with no scenarios, in a new temporary folder. */
ht_run ht_plant_run(void);

/* Closes the run, and removes its folder. */
void ht_plant_remove(ht_run *run);

/* What these return lasts until the next of its kind is planted. After changing it, call
   `ht_plant_save`. Planting a scenario again returns the one that is there. */
ht_scenario *ht_plant_scenario(ht_run *run, const char *key, const char *title, size_t ticks);

/* An ok case, with the metrics of its series. Frees the series. */
ht_case *ht_plant_case(ht_run *run, const char *key, const char *label, ht_series series);
/* The same with another status, whose series may stop early. */
ht_case *ht_plant_ended_case(ht_run *run, const char *key, const char *label, const char *status,
                             ht_series series);

/* A timing pass, with the times of its series. Frees the series. */
void ht_plant_pass(const ht_run *run, ht_case *planted, ht_series series);

void ht_plant_save(ht_run *run);

/* Ticks 0 to `ticks`, with the same time and memory in each. */
ht_series ht_plant_flat_series(size_t ticks, double tick_ns, double live_bytes, double rss_bytes);

#endif
