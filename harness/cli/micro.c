#include "base/os/files.h"
#include "harness/cli/command.h"
#include "harness/cli/outputs.h"
#include "harness/measure/micro/flags.h"

#include <stdlib.h>

enum { LEAST_OBJECT_BYTES = 8, MOST_OBJECT_BYTES = 1 << 20 };

static const ht_flag flags[] = {
    {"backend", 'b', "BACKEND,...", "NAME[:OPTION=VALUE]... or a plug-in's path (all installed)"},
    {"live", 0, "N,...", "the populations (" HT_DEFAULT_POPULATIONS ")"},
    {"size", 0, "SIZE", "of each object (32)"},
    {0},
};

static bool add_backends(ht_suite *suite, const ht_arguments *arguments, ht_error *error) {
    ht_texts names = {0};
    ht_texts absences = {0};
    ht_flag_list(arguments, "backend", &names);
    if (!names.count) {
        ht_installed_backends(&names, &absences);
        ht_print_messages("note", &absences);
    }
    bool is_valid = true;
    for (size_t index = 0; is_valid && index < names.count; index++) {
        ht_spec *spec = ht_spec_parse(names.items[index], NULL, error);
        is_valid = spec && ht_suite_add_backend(suite, spec, error);
        if (is_valid) {
            ht_print_messages("note", &spec->notes);
        }
        ht_spec_free(spec);
    }
    ht_texts_free(&absences);
    ht_texts_free(&names);
    return is_valid;
}

static bool read_flags(ht_session *session, const ht_arguments *arguments,
                       ht_micro_choices *choices, ht_error *error) {
    ht_suite *suite = session->suite;
    const char *populations = ht_flag_text(arguments, "live");
    return ht_flag_number(arguments, "size", HT_OPTION_BYTES, LEAST_OBJECT_BYTES, MOST_OBJECT_BYTES,
                          &suite->object_bytes, error) &&
           add_backends(suite, arguments, error) &&
           (ht_suite_list(suite, populations ? populations : HT_DEFAULT_POPULATIONS, error) ||
            HT_FAIL_IN(error, "--live")) &&
           ht_micro_read_flags(session, &arguments->unknown_flags, choices, error) &&
           ht_check_output("--benchmark_out", choices->out_path, &(ht_texts){0}, false, error);
}

static int print_failures(const ht_suite *suite) {
    int code = HT_EXIT_DONE;
    for (size_t index = 0; index < suite->benchmark_count; index++) {
        const ht_benchmark *benchmark = &suite->benchmarks[index];
        if (ht_is_failure(benchmark->status)) {
            ht_error error;
            ht_error_set(&error, "%s: %s: %s", benchmark->name, ht_status_name(benchmark->status),
                         benchmark->reason.text);
            code = ht_print_error(HT_EXIT_NOT_MEASURED, &error);
        }
    }
    return code;
}

static int measure_and_report(ht_session *session, const char *out_path) {
    ht_error error;
    ht_output output = {0};
    if (out_path && !ht_output_open(&output, out_path, &error)) {
        return ht_print_error(HT_EXIT_USAGE, &error);
    }
    char *document = NULL;
    bool is_done = ht_session_run(session, &(ht_command){.shows_output = true}, &document, &error);
    if (out_path && is_done) {
        fputs(document, output.stream);
        is_done = ht_output_commit(&output, &error);
    } else if (out_path) {
        ht_output_discard(&output);
    }
    free(document);
    return is_done ? print_failures(session->suite) : ht_print_error(HT_EXIT_NOT_MEASURED, &error);
}

static int micro_command(const ht_arguments *arguments) {
    ht_session session;
    ht_micro_choices choices = {0};
    ht_error error;
    int code = HT_EXIT_DONE;
    ht_catch_interrupts();
    if (!ht_session_open(&session, &error)) {
        code = ht_print_error(HT_EXIT_NOT_MEASURED, &error);
    } else if (!read_flags(&session, arguments, &choices, &error)) {
        code = ht_print_error(HT_EXIT_USAGE, &error);
    } else if (choices.lists_only) {
        for (size_t index = 0; index < session.suite->benchmark_count; index++) {
            puts(session.suite->benchmarks[index].name);
        }
    } else {
        code = measure_and_report(&session, choices.out_path);
    }
    ht_session_close(&session);
    return code;
}

const ht_cli_command ht_micro_command = {
    .name = "micro",
    .usage = "[FLAGS] [--benchmark_NAME=VALUE]...",
    .summary = "Time single operations with Google Benchmark.\n"
               "Benchmarks are named OPERATION/BACKEND/LIVE. Google Benchmark's flags work too:\n"
               "--benchmark_filter=REGEX, _list_tests, _min_time=50ms, _repetitions=N,\n"
               "_enable_random_interleaving, _format=json, _out=FILE and _out_format=csv.",
    .flags = flags,
    .passes_flags_on = true,
    .run = micro_command,
};
