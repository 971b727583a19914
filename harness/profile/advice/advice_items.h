/* The advice of a profile, in words. */
#pragma once

#include "base/memory.h"

#include <jansson.h>

/* One change that is worth making. */
typedef struct ht_advice_item {
    char *text;       /* a sentence or two, with no number in front */
    ht_texts details; /* sentences that belong under it */
    json_t *json;     /* its entry in findings.json */
    double gain;      /* by which it is ranked among those of its kind */
} ht_advice_item;

typedef struct ht_advice {
    char *headline; /* the frames, their allocations and the peak */
    size_t count;
    ht_advice_item *items; /* savings, then growth, then spikes; the greatest of each first */
    char *conclusion;      /* stands in for the items if there are none; NULL otherwise */
    bool was_tried;        /* false if no change could be measured, or none was to be */
    ht_texts tried;        /* the changes that are not advised, and what they would have bought */
    ht_texts notes;        /* what the figures rest on, and what was not measured */
    ht_texts gaps;         /* what it should have covered, and could not */
} ht_advice;
