/* A run: scenarios, each measured on some backends. store/ keeps one in a run folder, whose fields
 * docs/formats.md describes under much the same names.
 *
 * Each struct owns what it points to. A text is never NULL, and is empty where it is unknown or
 * does not apply. A real is NaN there, and a count is 0. */
#pragma once

#include "base/os/machine.h"
#include "base/statistics/round_fit.h"
#include "harness/run/facts.h"
#include "harness/run/metrics.h"

/* Figures from two methods do not compare. A release that measures anything in another way takes
 * the next number; a backend that itself gets better or worse is no change of method. */
enum { HT_METHOD = 2 };

/* The times that are compared between cases. */
enum { HT_JUDGED_COUNT = 5 };
extern const ht_metric *const ht_judged_metrics[HT_JUDGED_COUNT];

/* A timing pass. */
typedef struct ht_pass {
    char *series; /* the path of its raw times, within the run folder */
    size_t rows;
    double pass_ns; /* with heaptick's own work */
    ht_metric_values metrics;
    double calmest_gauge_ns;
    ht_pass_time judged[HT_JUDGED_COUNT]; /* without what the machine added; 0 if not known */
} ht_pass;

typedef struct ht_memory_pass {
    ht_metric_values metrics;
} ht_memory_pass;

/* Of the worker as a whole process. */
typedef struct ht_hyperfine_times {
    size_t runs;
    double median_ns;
    double min_ns;
    double max_ns;
    double pass_ns; /* the median that the same workers measured from inside */
} ht_hyperfine_times;

typedef struct ht_heap_map_file {
    char *file;
    size_t frames;
    size_t cells;
    uint64_t cell_bytes;
} ht_heap_map_file;

typedef struct ht_hot_function {
    char *function;
    double instructions;
} ht_hot_function;

/* One scenario on one backend. */
typedef struct ht_case {
    char *id;
    char *backend; /* as it was typed */
    char *label;   /* its name in tables and charts */
    char *summary;
    ht_pairs options;
    ht_texts routes;
    char *base; /* the label of the case that takes no route */

    char *status;
    bool is_ok;
    size_t tick; /* with `reason`, for any status but ok */
    char *reason;
    char *checksum;

    bool is_exact; /* its accounting repeats to the byte */
    bool is_sized_from_dry_run;
    bool was_asked_for; /* by name, and not as one of all the installed backends */
    bool has_size_classes;
    bool is_beyond_size_classes;
    bool needs_handles; /* it may move objects, and the scenario holds pointers */
    bool is_bare_allocator;
    bool is_behind_lock;
    bool has_kept_rows; /* the scenario asks for columns, and the backend has none */

    char *malloc_library;
    char *malloc_path;
    char *malloc_version;
    char *malloc_build_id;
    char *malloc_system_conf;
    char *rss_source;

    char *series;  /* its path, within the run folder */
    size_t length; /* of that */
    ht_metric_values metrics;
    ht_heap_map_file heap_map;
    size_t pass_count; /* pass n ran in round n, and some cases stop before others */
    ht_pass *passes;
    size_t summed_count; /* the first so many give its times; every case ran those rounds */
    double pass_ns;
    bool worst_frame_moves;   /* it is a stall that lands on another tick in each pass */
    size_t memory_pass_count; /* 0 where only one was taken */
    ht_memory_pass *memory_passes;
    ht_hyperfine_times hyperfine;
    size_t hottest_count;
    ht_hot_function *hottest;
    char *other_fields;
} ht_case;

typedef struct ht_tick_mark {
    size_t tick;
    char *label;
} ht_tick_mark;

/* Each point of a sweep is a scenario of its own. */
typedef struct ht_scenario {
    char *key; /* unique in the run: the name, and any swept values */
    char *name;
    char *title;
    char *workload;
    size_t ticks;
    size_t warmup;
    uint64_t seed;
    ht_pairs settings;
    ht_pairs params; /* the swept values */
    ht_metric_values budget;
    double success_code;

    bool has_frames; /* false if its ticks are only slices of a log or of the clock */
    size_t shutdown_tick;
    size_t last_timed_tick;
    size_t mark_count;
    ht_tick_mark *marks;

    ht_texts notes;
    ht_texts caveats; /* these go wherever its verdict goes */
    char *no_verdict; /* why it gets none, as a clause */
    bool lacks_allocations;
    ht_texts not_judged;
    ht_growth_facts growth; /* where a trace's sites were searched for it */
    ht_growth_facts undecided_growth;

    char *checksum;    /* the plain model's, which every case must match */
    char *round_group; /* the key of the first design that it shared its rounds with */
    uint64_t extra_time_ns;
    ht_machine machine; /* in a merged run */
    ht_program_facts program;
    ht_trace_facts trace;
    size_t route_count;
    ht_route_facts *routes;

    char *profile; /* the file, if this is the replay of a profile; the next four go with it */
    char *program_scenario;
    ht_pairs habit_of_route;
    bool is_quick;
    ht_recording_facts recording;

    char *other_fields;
    size_t case_count;
    ht_case *cases;
    ht_round_fit *fits; /* of each time that is compared; all zeros until it is first needed */
} ht_scenario;

enum { HT_MOST_FITS = 8 };

typedef struct ht_plan_facts {
    char *id; /* a hash of all that was asked for */
    ht_texts scenarios;
    size_t shard; /* from 1; both are 0 unless the plan was split */
    size_t shards;
} ht_plan_facts;

typedef struct ht_swept_key {
    char *key;
    char *unit;
    ht_pairs values; /* by label, and as in a scenario's `params` */
} ht_swept_key;

/* The time of a single operation. */
typedef struct ht_micro_result {
    char *backend;
    char *operation;
    size_t live;
    double ns;
    char *status; /* with `reason`, if it failed */
    char *reason;
} ht_micro_result;

typedef struct ht_run {
    char *folder;
    bool is_complete;
    ht_texts command;
    char *started;
    char *commit;
    ht_machine machine;
    ht_build_facts build;
    size_t method;
    ht_texts warnings;
    bool lacks_callgrind; /* it was asked for, and could not be had */
    ht_plan_facts plan;
    size_t swept_count;
    ht_swept_key *sweep;
    ht_recording_facts recording;
    size_t micro_count;
    ht_micro_result *micro;
    char *other_fields;
    size_t scenario_count;
    ht_scenario *scenarios;
} ht_run;

/* What the passes of a scenario can tell. Ask this, and not what kind of thing was run. */
typedef struct ht_traits {
    bool has_checksum;     /* all did the same work, and so have the same ticks */
    bool sees_objects;     /* it knows their bytes, and times births and deaths apart */
    bool is_whole_process; /* it has all of the RSS, and CPU time, waits and page faults */
    bool has_times;
    bool times_ticks; /* false if only the whole has a time */
} ht_traits;

/* Those of a model or a replay in a worker, and of a user's own program. */
ht_traits ht_worker_traits(void);
ht_traits ht_program_traits(bool has_frames, bool is_stopped_by_clock);
ht_traits ht_traits_of(const ht_scenario *scenario);

/* A scenario like another, with room for so many cases, which the caller copies in. It borrows all
 * that it and they point to. */
ht_scenario ht_scenario_view(const ht_scenario *like, size_t case_count);

/* A view whose cases are the run's designs, each labelled with its scenario's key. */
ht_scenario ht_designs_view(const ht_run *run);
void ht_scenario_view_free(ht_scenario *view);

/* Takes the scenario over, and moves the earlier ones. */
ht_scenario *ht_run_add(ht_run *run, ht_scenario scenario);

/* By key, by id and by label. All return NULL if there is none; `scenario` may be NULL. */
ht_scenario *ht_run_find(const ht_run *run, const char *key);
const ht_case *ht_scenario_find(const ht_scenario *scenario, const char *id);
const ht_case *ht_case_labelled(const ht_scenario *scenario, const char *label);

/* Whether it is the replay that `heaptick profile` made; and the run's, or NULL. */
bool ht_is_profiled(const ht_scenario *scenario);
const ht_scenario *ht_profiled_scenario(const ht_run *run);

/* Adds the labels that `labels` lacks, in order. `scenario` may be NULL. */
void ht_add_labels(ht_texts *labels, const ht_scenario *scenario);

void ht_add_mark(ht_scenario *scenario, size_t tick, const char *label);

/* `site` may be NULL. */
void ht_set_growth(ht_growth_facts *facts, ht_growth growth, const char *site);

void ht_case_set_status(ht_case *measured, const char *status);

/* Running out of room is a finding. Any other status but ok means that nothing was measured. */
bool ht_is_out_of_room(const char *status);

static inline double ht_case_metric(const ht_case *measured, const ht_metric *metric) {
    return measured->metrics.at[metric->place];
}

static inline double ht_limit_of(const ht_scenario *scenario, const ht_metric *metric) {
    return scenario->budget.at[metric->place];
}

bool ht_has_budget(const ht_scenario *scenario);

/* A pass's time as it is compared. One that lacks such figures gives the plain metric. */
ht_pass_time ht_judged_time(const ht_pass *pass, const ht_metric *metric);
void ht_set_judged_time(ht_pass *pass, const ht_metric *metric, ht_pass_time time);

/* The command line that would measure it again, to free. A run refuses a folder that is in use, so
 * that is `folder`, or left out if it is NULL. */
char *ht_repeating_command(const ht_run *run, const char *folder);
