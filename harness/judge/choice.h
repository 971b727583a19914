/* Which of a scenario's backends lead in time and in memory, and which of them to choose. */
#ifndef HT_CHOICE_H
#define HT_CHOICE_H

#include "harness/store/run.h"

/* Sizes this close are level: RSS is read once, in whole pages, and repeats only closely. */
#define HT_LEVEL_SHARE 0.03
#define HT_LEVEL_BYTES 16384.0

/* Whether `rival` is measurably lower in a time or a size. */
bool ht_beats(const ht_case *rival, const ht_case *measured, const char *metric);

/* Some of a scenario's cases. All zeros is none. */
typedef struct ht_field {
    size_t count;
    const ht_case **cases;
} ht_field;

void ht_field_add(ht_field *field, const ht_case *measured);
bool ht_field_has(const ht_field *field, const ht_case *measured);
void ht_field_free(ht_field *field);

/* The cases that no other measurably beats on a time or a size, from the least up. With too
 * few passes, no time can be told from another. Empty if the metric is unknown. */
ht_field ht_field_leaders(const ht_field *field, const char *metric);

/* The case with the least of the metric, leaving out those in `except`. NULL if there is none. */
const ht_case *ht_field_best(const ht_field *field, const ht_field *except, const char *metric);

/* Whether every case has enough passes for its time to be ranked. */
bool ht_field_is_timed(const ht_field *field);

/* By the whole tick's time and the peak RSS. */
typedef struct ht_selection {
    ht_field for_both;   /* among the fastest and among the smallest */
    ht_field for_speed;  /* the smallest of the fastest */
    ht_field for_memory; /* the fastest of the smallest */
} ht_selection;

ht_selection ht_choose(const ht_field *field);
void ht_selection_free(ht_selection *choice);

#endif
