#include "harness/measure/with_micro.h"

#include "base/formats/json.h"
#include "base/formats/text_table.h"
#include "base/os/files.h"
#include "base/quantity.h"
#include "harness/measure/micro/session.h"
#include "harness/run/store/folder.h"

#include <math.h>
#include <stdlib.h>

/* Google Benchmark's trials and its overshoot about double this. */
enum { MIN_TIME_NS = 10000000 };

static bool add_once(ht_suite *suite, const ht_spec *spec, ht_error *error) {
    return ht_suite_has_backend(suite, spec->label) || ht_suite_add_backend(suite, spec, error);
}

/* Where every table is pinned, the one case stands for no single backend. */
static bool add_backends(ht_suite *suite, const ht_scenario_plan *planned, ht_error *error) {
    for (size_t index = 0; index < planned->backend_count; index++) {
        for (size_t table = 0; table < planned->scenario->workload_plan.table_count; table++) {
            if (!add_once(suite, ht_scenario_plan_spec(planned, index, table), error)) {
                return false;
            }
        }
    }
    return true;
}

static double find_ns(const json_t *document, const char *name) {
    size_t index = 0;
    const json_t *found = NULL;
    json_array_foreach(json_object_get(document, "benchmarks"), index, found) {
        if (ht_text_equal(ht_json_text(found, "name"), name)) {
            return round(ht_json_number(found, "real_time") * 1000) / 1000;
        }
    }
    return NAN;
}

static ht_micro_result describe(const ht_suite *suite, const ht_benchmark *benchmark,
                                const json_t *document) {
    const bool is_ok = benchmark->status == HT_STATUS_OK;
    return (ht_micro_result){ht_duplicate(suite->backends[benchmark->backend].label),
                             ht_duplicate(ht_operation_name(benchmark->operation)),
                             benchmark->live,
                             is_ok ? find_ns(document, benchmark->name) : NAN,
                             ht_duplicate(is_ok ? "" : ht_status_name(benchmark->status)),
                             ht_duplicate(is_ok ? "" : benchmark->reason.text)};
}

static bool save(ht_run *run, const ht_suite *suite, const char *text, ht_error *error) {
    char *path = ht_run_path(run, "micro.json", error);
    json_t *document = path && ht_file_write(path, text, error) ? ht_json_read(path, error) : NULL;
    free(path);
    if (!document) {
        return false;
    }
    run->micro = ht_reallocate(run->micro, suite->benchmark_count, sizeof *run->micro);
    for (; run->micro_count < suite->benchmark_count; run->micro_count++) {
        run->micro[run->micro_count] =
            describe(suite, &suite->benchmarks[run->micro_count], document);
    }
    json_decref(document);
    return true;
}

size_t ht_micro_steps(const ht_plan *plan) {
    enum { PASSES_OF_SAME_TIME = 10 };
    return plan->scenario_count ? plan->scenarios->backend_count * PASSES_OF_SAME_TIME : 0;
}

bool ht_micro_measure(ht_run *run, const ht_plan *plan, const ht_limits *limits,
                      ht_progress *progress, ht_error *error) {
    ht_session session;
    char *document = NULL;
    bool is_done = ht_session_open(&session, error);
    ht_suite *suite = session.suite;
    for (size_t index = 0; is_done && index < plan->scenario_count; index++) {
        is_done = add_backends(suite, &plan->scenarios[index], error);
    }
    if (is_done) {
        const ht_command command = {.on_wait = ht_progress_draw, .context = progress};
        suite->min_time_ns = MIN_TIME_NS;
        suite->patience_ns = limits->timeout_ns ? limits->timeout_ns : suite->patience_ns;
        suite->most_bytes = limits->most_bytes ? limits->most_bytes : suite->most_bytes;
        suite->output.has_file = true;
        ht_progress_stage(progress, "single operations");
        is_done = ht_suite_list(suite, HT_DEFAULT_POPULATIONS, error) &&
                  ht_session_run(&session, &command, &document, error) &&
                  save(run, suite, document, error);
    }
    free(document);
    ht_session_close(&session);
    return is_done;
}

bool ht_micro_is_whole(const ht_run *run, ht_error *error) {
    for (size_t index = 0; index < run->micro_count; index++) {
        const ht_micro_result *result = &run->micro[index];
        if (*result->status && !ht_is_out_of_room(result->status)) {
            return HT_FAIL(error, "%s/%s/%zu: %s: %s", result->operation, result->backend,
                           result->live, result->status, result->reason);
        }
    }
    return true;
}
