/* Saved runs in order of time, and each case's figures through them. */
#pragma once

#include "base/memory.h"
#include "harness/judge/compare/steps.h"
#include "harness/run/run.h"

typedef struct ht_run_history {
    size_t count;
    ht_run *runs;
    ht_texts labels; /* one for each run */
    ht_run all;      /* views of every scenario and case that any run has; and nothing else */
} ht_run_history;

/* Close it even if this fails. */
bool ht_history_open(ht_run_history *history, const ht_texts *paths, ht_error *error);
void ht_history_close(ht_run_history *history);

/* NULL if the run lacks it. */
const ht_case *ht_history_case(const ht_run_history *history, size_t run, const char *key,
                               const char *id);

/* Why a scenario's figures in this run cannot be set against its earlier ones. */
typedef struct ht_break {
    const char *what; /* "method", "scenario" or "machine"; NULL if they can */
    const char *key;  /* the first that differs */
} ht_break;

ht_break ht_history_break(const ht_run_history *history, size_t run, const char *key);

/* Names the backend's options that differ from the last run that has the case, in a text to free;
 * or returns NULL. */
char *ht_history_option_changes(const ht_run_history *history, size_t run, const char *key,
                                const char *id);

bool ht_ran_on_busy_machine(const ht_run *run);

/* One metric of one case, in the runs where it is ok and known. */
typedef struct ht_track {
    size_t count;
    size_t *runs;
    double *values;
    size_t step_count;
    /* None is across a break, or a change of options; and none in time rests on a run of
     * a busy machine. */
    ht_step *steps;
} ht_track;

ht_track ht_history_track(const ht_run_history *history, const char *key, const char *id,
                          const ht_metric *metric);
void ht_track_free(ht_track *track);
