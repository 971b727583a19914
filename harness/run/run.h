/* A run folder: run.json and the files that it names. docs/formats.md describes them.
 *
 * The JSON tree is the run, so fields that this build does not know survive a rewrite. The structs
 * here are checked views of it, and their texts are never NULL. */
#pragma once

#include "base/formats/json.h"
#include "base/memory.h"
#include "base/statistics/round_fit.h"
#include "harness/run/metrics.h"

#define HT_RUN_FORMAT 1

/* A pass's time in the tick whose median over the passes is greatest. */
#define HT_WORST_TICK "worst_repeating_tick_ns"

/* One scenario on one backend. */
typedef struct ht_case {
    json_t *json;
    const char *id;
    const char *label; /* the backend's name in tables and charts */
    const char *status;
    const char *reason; /* with `tick`, for any status but ok */
    size_t tick;
    const char *checksum;
    bool is_ok;
    bool needs_handles; /* it may move objects, and the scenario holds pointers */
    bool is_behind_lock;
    bool has_kept_rows; /* the scenario asks for columns, and the backend has none */
    bool is_program;    /* it has no checksum, and its passes may differ in length */
    bool is_sized_from_dry_run;
    bool was_asked_for; /* by name, and not as one of all the installed backends */
    bool is_exact;      /* its accounting repeats to the byte */
    size_t length;      /* of its series */
    size_t pass_count; /* timing passes; pass n ran in round n, and some cases stop before others */
    size_t summed_count;      /* the first so many give its times; every case ran those rounds */
    size_t memory_pass_count; /* 0 where only one was taken */
} ht_case;

/* An entry of "scenarios", with its cases. Each point of a sweep is an entry of its own. */
typedef struct ht_scenario {
    json_t *json;
    const char *key; /* unique in the run: the name, and any swept values */
    const char *name;
    const char *title;
    size_t ticks;
    size_t warmup;
    size_t case_count;
    ht_case *cases;
    ht_round_fit *fits; /* of each time that is compared; all zeros until it is first needed */
} ht_scenario;

enum { HT_MOST_FITS = 8 };

/* A view with room for so many cases, which the caller fills in. */
ht_scenario ht_scenario_view(json_t *json, size_t case_count);
void ht_scenario_view_free(ht_scenario *view);

typedef struct ht_run {
    char *folder;
    json_t *json;
    bool is_complete;
    size_t scenario_count;
    ht_scenario *scenarios;
} ht_run;

/* `path` is the folder, or its run.json. */
bool ht_run_open(ht_run *run, const char *path, ht_error *error);

/* Takes over a tree that is to be saved in `folder`. Close the run even if this fails. */
bool ht_run_adopt(ht_run *run, const char *folder, json_t *json, ht_error *error);

/* Checks the tree and renews the views, after scenarios or cases were added to it. */
bool ht_run_refresh(ht_run *run, ht_error *error);

/* Checks one entry of "cases", which need not be in a run yet. */
bool ht_case_view(json_t *json, ht_case *view, ht_error *error);

bool ht_run_save(const ht_run *run, ht_error *error);
void ht_run_close(ht_run *run);

/* The path of a file of the run, to free. NULL if `relative` leads outside the folder, by ".." or
 * through a link. The file need not exist. */
char *ht_run_path(const ht_run *run, const char *relative, ht_error *error);

/* By key, by id and by label. All return NULL if there is none; `scenario` may be NULL. */
ht_scenario *ht_run_find(const ht_run *run, const char *key);
const ht_case *ht_scenario_find(const ht_scenario *scenario, const char *id);
const ht_case *ht_case_labelled(const ht_scenario *scenario, const char *label);

/* Adds the labels that `labels` lacks, in order. `scenario` may be NULL. */
void ht_add_labels(ht_texts *labels, const ht_scenario *scenario);

/* Running out of room is a finding. Any other status but ok means that nothing was measured. */
bool ht_is_out_of_room(const char *status);

/* NaN if unknown. */
double ht_case_metric(const ht_case *measured, const char *name);

/* A time metric of one timing pass. NaN if unknown. */
double ht_case_pass_metric(const ht_case *measured, size_t pass, const char *name);

/* The same as it is compared, without what the machine added. A run that lacks those figures gives
 * the plain metric. */
ht_pass_time ht_case_judged_time(const ht_case *measured, size_t pass, const char *name);

/* False if the scenario's ticks are only slices of a log, and no frames of a program. */
bool ht_has_frames(const ht_scenario *scenario);

/* Whether a user's own program ran; and whether it had no frames and no end, and so no times. */
bool ht_is_program_run(const ht_scenario *scenario);
bool ht_was_stopped_by_clock(const ht_scenario *scenario);

/* Why the scenario gets no verdict, as a clause; or "". */
const char *ht_no_verdict_reason(const ht_scenario *scenario);

bool ht_case_read_series(const ht_run *run, const ht_case *measured, ht_series *series,
                         ht_error *error);

/* The raw times of one timing pass. */
bool ht_case_read_pass(const ht_run *run, const ht_case *measured, size_t pass, ht_series *series,
                       ht_error *error);

/* A file name for any text, to free: safe characters only, and different for different texts. */
char *ht_file_name_for(const char *text);
