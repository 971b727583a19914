#include "harness/report/export/export.h"
#include "base/os/files.h"
#include "harness/cli/command.h"

#define FORMATS "gbench, github-action, bencher, chrome-trace or csv"

static const ht_flag flags[] = {
    {"to", 0, "FORMAT", FORMATS},
    {"output", 'o', "FILE", "where to write it (standard output)"},
    {0},
};

static void warn_of_gaps(const ht_exporter *exporter, const ht_run *run) {
    ht_texts warnings = {0};
    if (!run->is_complete) {
        ht_texts_add(&warnings, "this run did not finish, and holds only some of its scenarios");
    }
    for (size_t scenario = 0; scenario < run->scenario_count; scenario++) {
        for (size_t index = 0; index < run->scenarios[scenario].case_count; index++) {
            const ht_case *measured = &run->scenarios[scenario].cases[index];
            if (!measured->is_ok && !exporter->holds_failed_cases) {
                ht_texts_add(&warnings, "%s is left out: its status is %s", measured->id,
                             measured->status);
            }
        }
    }
    ht_print_messages("warning", &warnings);
    ht_texts_free(&warnings);
}

static int export_run(const ht_exporter *exporter, const ht_run *run, const char *path) {
    ht_error error;
    ht_output output = {.stream = stdout};
    if (!ht_export_check(exporter, run, &error) ||
        (path && !ht_output_open(&output, path, &error))) {
        return ht_print_error(HT_EXIT_USAGE, &error);
    }
    warn_of_gaps(exporter, run);
    if (!exporter->write(run, output.stream, &error)) {
        if (path) {
            ht_output_discard(&output);
        }
        return ht_print_error(HT_EXIT_USAGE, &error);
    }
    return !path || ht_output_commit(&output, &error)
               ? HT_EXIT_DONE
               : ht_print_error(HT_EXIT_NOT_MEASURED, &error);
}

static int export_command(const ht_arguments *arguments) {
    const char *format = ht_flag_text(arguments, "to");
    const char *path = ht_flag_text(arguments, "output");
    ht_error error;
    if (!format) {
        ht_error_set(&error, "export needs --to, with " FORMATS);
        return ht_print_error(HT_EXIT_USAGE, &error);
    }
    const ht_exporter *exporter = ht_exporter_named(format, &error);
    ht_run run;
    if (!exporter || !ht_run_open(&run, arguments->words.items[0], &error)) {
        return ht_print_error(HT_EXIT_USAGE, &error);
    }
    const int code = export_run(exporter, &run, path && ht_text_equal(path, "-") ? NULL : path);
    ht_run_close(&run);
    return code;
}

const ht_cli_command ht_export_command = {
    .name = "export",
    .usage = "DIR --to FORMAT [FLAGS]",
    .summary = "Write a saved run in another tool's format.",
    .flags = flags,
    .least_words = 1,
    .most_words = 1,
    .run = export_command,
};
