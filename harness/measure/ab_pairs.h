/* Times two things in shuffled pairs of fresh processes, until there is a verdict. */
#pragma once

#include "base/statistics/standing.h"
#include "harness/measure/executors/pass_runner.h"
#include "harness/run/store/lone_pass.h"

#define HT_AB_CONFIDENCE 0.99

/* One timing pass of one case. Fails too for a case that does not end ok. */
bool ht_pass_alone(ht_pass_runner *runner, size_t backend, ht_lone_pass *pass, ht_error *error);

/* A side is a case of a runner; or, if `command` has words, a `heaptick pass` of some build. */
typedef struct ht_side {
    ht_pass_runner *runner;
    size_t backend;
    ht_texts command;
    char *label;
} ht_side;

typedef struct ht_pairing {
    ht_side sides[2]; /* base, new */
    const ht_metric *metric;
    double margin;
    size_t least_pairs;
    size_t most_pairs;

    size_t pair_count;
    double ns[2];
    double first_frames;    /* that were timed in a program's first pass */
    ht_work_seen work;      /* of a program's passes, on both sides */
    bool has_other_methods; /* one side is a build of heaptick that measures in another way */
    bool has_unrepeated_ticks;
    ht_interval ratio; /* new over base */
    ht_standing standing;
} ht_pairing;

/* Fails if a pass does, or if the sides did different work. The results then sum up the pairs
 * that were finished, if there are any, and the standing is undecided. */
bool ht_pairing_run(ht_pairing *pairing, ht_progress *progress, ht_error *error);
