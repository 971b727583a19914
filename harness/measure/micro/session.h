/* heaptick's side of heaptick-micro: makes a suite, and has it run. */
#pragma once

#include "base/os/process.h"
#include "harness/measure/micro/suite.h"
#include "harness/plan/backend_spec.h"

#define HT_DEFAULT_POPULATIONS "1k,10k,100k"

typedef struct ht_session {
    ht_suite *suite;
    int suite_file;
    ht_texts flags; /* for Google Benchmark */
} ht_session;

/* The suite starts with the plain array alone. Close the session even if this fails. */
bool ht_session_open(ht_session *session, ht_error *error);
void ht_session_close(ht_session *session);

bool ht_suite_has_backend(const ht_suite *suite, const char *label);
bool ht_suite_add_backend(ht_suite *suite, const ht_spec *spec, ht_error *error);

/* Lists every operation on every backend, at each of `populations`, such as "1k,10k". */
bool ht_suite_list(ht_suite *suite, const char *populations, ht_error *error);

/* `command` gives the command's `shows_output` and `on_wait`. If the suite's output has a file, its
 * text comes back in `document`, to free. A benchmark that fails is no failure here. */
bool ht_session_run(ht_session *session, const ht_command *base_command, char **document,
                    ht_error *error);

/* Running out of room is a finding. The other endings mean that something was not measured. */
static inline bool ht_is_failure(ht_status status) {
    return status != HT_STATUS_OK && status != HT_STATUS_FULL && status != HT_STATUS_OVER_MEMORY;
}
