#include "harness/report/export/export.h"
#include "base/os/files.h"
#include "harness/cli/command.h"
#include "harness/cli/outputs.h"
#include "harness/profile/sites/run_profile.h"
#include "harness/run/store/run_json.h"
#include "traces/import/read.h"

#include <unistd.h>

#define FORMATS "gbench, github-action, bencher, chrome-trace, csv, speedscope, pprof or folded"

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

static int finish(ht_output *output, const char *path) {
    ht_error error;
    return !path || ht_output_commit(output, &error) ? HT_EXIT_DONE
                                                     : ht_print_error(HT_EXIT_NOT_MEASURED, &error);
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
    return finish(&output, path);
}

/* `source` is a trace, or a folder of `heaptick profile`. */
static bool read_profile(ht_profile *profile, const char *source, ht_error *error) {
    if (!ht_is_folder(source) && !ht_text_ends_with(source, "run.json")) {
        return ht_profile_make(profile, source, &(ht_profile_options){0}, error);
    }
    ht_run run;
    if (!ht_run_open(&run, source, error)) {
        return false;
    }
    const ht_scenario *profiled = ht_profiled_scenario(&run);
    const bool is_read = profiled && ht_scenario_read_profile(&run, profiled, profile, error);
    if (!profiled) {
        ht_error_set(error,
                     "%s holds no call stacks; give a trace, or a folder of \"heaptick profile\"",
                     source);
    }
    ht_run_close(&run);
    return is_read;
}

static int export_stacks(const ht_exporter *exporter, const char *source, const char *path) {
    ht_error error;
    if (exporter->is_binary && !path && isatty(STDOUT_FILENO)) {
        ht_error_set(&error, "%s is not text; name a file with -o", exporter->name);
        return ht_print_error(HT_EXIT_USAGE, &error);
    }
    ht_profile profile;
    if (!read_profile(&profile, source, &error)) {
        return ht_print_error(HT_EXIT_USAGE, &error);
    }
    ht_output output = {.stream = stdout};
    const bool is_open =
        (profile.has_stacks || HT_FAIL(&error, "%s was recorded without call stacks", source)) &&
        (!path || ht_output_open(&output, path, &error));
    if (is_open) {
        exporter->write_stacks(&profile, output.stream);
    }
    ht_profile_free(&profile);
    return is_open ? finish(&output, path) : ht_print_error(HT_EXIT_USAGE, &error);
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
    if (!exporter) {
        return ht_print_error(HT_EXIT_USAGE, &error);
    }
    const char *source = arguments->words.items[0];
    path = path && ht_text_equal(path, "-") ? NULL : path;
    if (!ht_check_output("-o", path, &arguments->words, false, &error)) {
        return ht_print_error(HT_EXIT_USAGE, &error);
    }
    if (exporter->write_stacks) {
        return export_stacks(exporter, source, path);
    }
    if (ht_is_file(source) && !ht_text_ends_with(source, ".json") && ht_is_trace(source)) {
        ht_error_set(&error, "%s is a trace, which exports only to speedscope, pprof or folded",
                     source);
        return ht_print_error(HT_EXIT_USAGE, &error);
    }
    ht_run run;
    if (!ht_run_open(&run, source, &error)) {
        return ht_print_error(HT_EXIT_USAGE, &error);
    }
    const int code = export_run(exporter, &run, path);
    ht_run_close(&run);
    return code;
}

const ht_cli_command ht_export_command = {
    .name = "export",
    .usage = "DIR|TRACE --to FORMAT [FLAGS]",
    .summary =
        "Write a saved run, or a profile's or a trace's call stacks, in another tool's format.",
    .flags = flags,
    .least_words = 1,
    .most_words = 1,
    .run = export_command,
};
