/* The advice of a profile, in words. */
#pragma once

#include "harness/profile/sites/profile.h"
#include "harness/run/store/fields.h"

typedef struct ht_advised_site {
    char *function;
    char *file;
    uint64_t line;
    size_t place; /* among the profile's sites */
} ht_advised_site;

/* A way to make the malloc let go, as measured on the program itself. */
typedef struct ht_cure {
    char *backend;
    double saves_bytes; /* of the RSS at the end of play */
    ht_interval costs_ns_per_tick;
} ht_cure;

/* One change that is worth making. From `kind` on, it is an entry of findings.json, and
 * docs/formats.md gives the meanings. A real is NaN where it does not apply. */
typedef struct ht_advice_item {
    ht_texts details; /* sentences that belong under it */
    double gain;      /* by which it is ranked among those of its kind */
    size_t habit;     /* of an arena, a pool or reserving: its place in the profile */
    char *kind;
    char *text; /* a sentence or two, with no number in front */
    ht_advised_site site;
    size_t site_count;
    ht_advised_site *sites;
    ht_interval saves_ns_per_tick;
    double saves_share;
    char *share_of;
    double costs_bytes;
    char *tried_in;
    char *how;
    char *route;
    char *backend;
    size_t outliving_count;
    ht_route_site *outliving;
    double growth_bytes_per_tick;
    double tick;
    double tick_ns;
    double bytes;
    char *callers;
    char *cause;
    double cause_share;
    size_t cure_count;
    ht_cure *cures;
} ht_advice_item;

extern const ht_json_field ht_advice_fields[];

/* The savings that were measured together. */
typedef struct ht_advice_plan {
    char *text;     /* NULL if there is none */
    size_t *pieces; /* places in the list of advice */
    size_t piece_count;
    ht_interval saves_share;
    double saves_ns_per_tick;
} ht_advice_plan;

extern const ht_json_field ht_advice_plan_fields[];

typedef struct ht_advice {
    char *headline;    /* the frames, their allocations and the peak */
    char *ledger_line; /* the parts of the RSS at its peak; NULL if they are not known */
    ht_ledger_entry peak;
    ht_ledger_entry end;
    size_t count;
    ht_advice_item *items; /* savings, growth, retention, garbage and spikes; the greatest first */
    char *conclusion;      /* stands in for the items if there are none; NULL otherwise */
    ht_advice_plan plan;
    bool was_tried; /* false if no change could be measured, or none was to be */
    ht_texts tried; /* the changes that are not advised, and what they would have bought */
    ht_texts notes; /* what the figures rest on, and what was not measured */
    ht_texts gaps;  /* what it should have covered, and could not */
} ht_advice;
