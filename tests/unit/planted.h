/* Run folders written from given series, for tests of what reads them. */
#ifndef HT_PLANTED_H
#define HT_PLANTED_H

#include "harness/run/run.h"

/* A complete run with no scenarios, in a new temporary folder. */
ht_run ht_plant_run(void);

/* Closes the run, and removes its folder. */
void ht_plant_remove(ht_run *run);

/* Both return the new entry. After changing one, call `ht_plant_save`. A scenario joins the run
   with its first case. */
json_t *ht_plant_scenario(ht_run *run, const char *key, const char *title, size_t ticks);

/* An ok case, with the metrics of its series. Frees the series. */
json_t *ht_plant_case(ht_run *run, const char *key, const char *label, ht_series series);
/* The same with another status, whose series may stop early. */
json_t *ht_plant_ended_case(ht_run *run, const char *key, const char *label, const char *status,
                            ht_series series);

void ht_plant_save(ht_run *run);

/* Ticks 0 to `ticks`, with the same time and memory in each. */
ht_series ht_plant_flat_series(size_t ticks, double tick_ns, double live_bytes, double rss_bytes);

#endif
