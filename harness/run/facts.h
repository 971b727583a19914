/* The parts of a run that tell of a user's program, its trace and the changes tried on it. */
#pragma once

#include "base/pairs.h"
#include "base/statistics/growth.h"
#include "base/statistics/quantile.h"
#include "traces/program_end.h"

typedef struct ht_end_facts {
    ht_program_end end;
    uint64_t frame; /* the last that began; 0 without frames */
} ht_end_facts;

typedef struct ht_program_facts {
    char *path;    /* that heaptick started; "" if the scenario has no program */
    char *process; /* that it measured */
    char *frames_from;
    double frames;    /* in the longest pass */
    double exit_code; /* NaN if heaptick stopped it */
    bool exit_code_confirmed;
    ht_end_facts ending; /* of its first run */
    uint64_t larger_process_bytes;
    ht_pairs files;        /* see stamps.h */
    bool stopped_by_clock; /* it had no frames and no end, and so has no times */
} ht_program_facts;

/* What `heaptick trace --json` prints. Only that which bears on a verdict has members. */
typedef struct ht_trace_facts {
    char *format; /* "" if the scenario is no replay */
    double peak_live_bytes;
    double unseen_bytes;
    double lost_processes;
    double larger_process_bytes;
    ht_end_facts ending;
    ht_pairs oddities;
    char *other_fields;
} ht_trace_facts;

/* Of a frame. A change that saves less is not worth making. */
#define HT_LEAST_SAVED_SHARE 0.01

/* A change that was tried in the running program. Times are for one frame. */
typedef struct ht_trial_facts {
    size_t habit;          /* its place in the profile */
    ht_interval saving_ns; /* NaN if it could not be tried */
    double placebo_ns;     /* what changing nothing seemed to save, measured in the same way */
    double frame_ns;       /* without the change, but with the trial's own work */
    double bare_frame_ns;  /* the median one without either, which tells the machine's pace */
    double cost_bytes;
    size_t rounds;
} ht_trial_facts;

/* The recording behind a profile. */
typedef struct ht_recording_facts {
    bool is_kept; /* the run folder holds its trace */
    bool has_frames;
    double exit_code; /* NaN unless it exited */
    ht_end_facts ending;
    char *process; /* with its number, unless that is simply the command's own */
    size_t process_number;
    ht_pairs files;
    double elapsed_ns;
    double allocations;
    char *input;
    bool missed_tick_function;
    bool was_checked; /* it is known whether the program repeats */
    bool repeats;
    double second_run_ns; /* the quickest of the runs that followed the recording */
    ht_texts notes;       /* for the advice to carry */
    bool was_put_on_trial;
    size_t trial_count;
    ht_trial_facts *trials;
    ht_trial_facts
        plan; /* the advised trials together, on the advised malloc; or it has no rounds */
} ht_recording_facts;

typedef struct ht_growth_facts {
    double bytes_per_tick; /* NaN if there is nothing to say */
    size_t first_tick;
    char *site;
    size_t more_ticks; /* to record, for it to be decided */
} ht_growth_facts;

typedef struct ht_route_site {
    char *function;
    char *file;
    uint64_t line;
    uint64_t objects;
    double outliving; /* their frame; NaN unless the route resets */
} ht_route_site;

typedef struct ht_route_facts {
    char *name;
    char *backend; /* "" if it keeps the one under test */
    bool resets;
    bool reserves;
    bool shared; /* between threads */
    uint64_t objects;
    uint64_t bytes;
    uint64_t saved_calls;
    double min_size;
    double max_size;
    uint64_t peak_objects;
    double peak_frame_bytes;
    double outliving;
    size_t site_count;
    ht_route_site *sites;
} ht_route_facts;
