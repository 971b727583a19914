/* What `heaptick profile` is asked to do, read from its flags and checked before anything runs. */
#pragma once

#include "harness/cli/measuring.h"
#include "harness/profile/sites/profile.h"
#include "harness/program/recording/recording.h"

typedef struct ht_profile_request {
    ht_plan plan; /* of one scenario, the subject: a program or a trace, with any budget */
    const ht_scenario_source *subject;
    char *identity;   /* all that a resumed run must have in common with its start */
    ht_texts mallocs; /* none means all that are installed */
    ht_recording recording;
    ht_profile_options options;
    ht_procedure procedure;
    ht_start start;
    uint64_t malloc_time_ns; /* the limit on trying the mallocs */
    bool is_quick;
    bool is_once;
} ht_profile_request;

extern const ht_flag ht_profile_flags[];

/* Free the request even if this fails. */
bool ht_profile_request_read(ht_profile_request *request, const ht_arguments *arguments,
                             ht_error *error);
void ht_profile_request_free(ht_profile_request *request);
