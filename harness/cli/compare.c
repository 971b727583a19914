#include "base/os/files.h"
#include "harness/cli/command.h"
#include "harness/cli/outputs.h"
#include "harness/profile/gate/site_compare.h"
#include "harness/report/pages/comparison_page.h"
#include "harness/report/tables/comparison.h"
#include "harness/run/store/run_json.h"

static const ht_flag flags[] = {
    {"rules", 0, "FILE", "tolerances by metric, case and site, in place of the defaults"},
    {"markdown", 0, "FILE", "also write the verdict as a comment for a pull request"},
    {"junit", 0, "FILE", "also write it as JUnit XML"},
    {"html", 0, "FILE", "also write a page that draws the new run over the base"},
    {"wrapper", 0, "NAME", "in traces, name sites by the callers of this function; takes *"},
    {0},
};

/* Does nothing if `path` is NULL. */
static bool save(const ht_comparison *comparison, const char *path,
                 void (*write)(const ht_comparison *comparison, FILE *stream), ht_error *error) {
    ht_output output;
    if (!path) {
        return true;
    }
    if (!ht_output_open(&output, path, error)) {
        return false;
    }
    write(comparison, output.stream);
    return ht_output_commit(&output, error);
}

static int write_outputs(const ht_comparison *comparison, const ht_arguments *arguments) {
    ht_error error;
    int code = comparison->judgement == HT_NOT_COMPARABLE ? HT_EXIT_NOT_MEASURED : HT_EXIT_DONE;
    ht_comparison_print(comparison, stdout);
    fflush(stdout);
    if (!save(comparison, ht_flag_text(arguments, "markdown"), ht_comparison_write_markdown,
              &error) ||
        !save(comparison, ht_flag_text(arguments, "junit"), ht_comparison_write_junit, &error)) {
        code = ht_print_error(HT_EXIT_NOT_MEASURED, &error);
    }
    const char *page_path = ht_flag_text(arguments, "html");
    const ht_report_outcome outcome =
        page_path ? ht_comparison_page_write(comparison, page_path, &error) : HT_REPORT_WRITTEN;
    if (outcome != HT_REPORT_WRITTEN) {
        code = ht_print_error(outcome == HT_REPORT_WITHOUT_CHARTS ? code : HT_EXIT_NOT_MEASURED,
                              &error);
    }
    return comparison->judgement == HT_REGRESSED ? HT_EXIT_FAILED : code;
}

static int compare_runs(const ht_arguments *arguments, const ht_rules *rules) {
    ht_run base = {0};
    ht_run next = {0};
    ht_comparison comparison = {0};
    ht_error error;
    const bool is_judged = ht_run_open(&base, arguments->words.items[0], &error) &&
                           ht_run_open(&next, arguments->words.items[1], &error) &&
                           ht_compare(&comparison, &base, &next, rules, &error);
    const int code =
        is_judged ? write_outputs(&comparison, arguments) : ht_print_error(HT_EXIT_USAGE, &error);
    ht_comparison_free(&comparison);
    ht_run_close(&next);
    ht_run_close(&base);
    return code;
}

static int compare_recordings(const ht_arguments *arguments, const ht_rules *rules) {
    ht_recording_side sides[2];
    ht_comparison comparison = {0};
    ht_error error;
    const bool is_open = ht_recordings_open(sides, arguments->words.items,
                                            ht_flag_values(arguments, "wrapper"), &error);
    if (is_open) {
        ht_compare_recordings(&comparison, sides, rules);
    }
    const int code =
        is_open ? write_outputs(&comparison, arguments) : ht_print_error(HT_EXIT_USAGE, &error);
    ht_comparison_free(&comparison);
    ht_recording_side_close(&sides[0]);
    ht_recording_side_close(&sides[1]);
    return code;
}

static bool check_outputs(const ht_arguments *arguments, ht_error *error) {
    static const char *const names[] = {"--markdown", "--junit", "--html"};
    ht_texts inputs = {0};
    ht_texts_add_all(&inputs, &arguments->words);
    ht_texts_add_all(&inputs, ht_flag_values(arguments, "rules"));
    bool is_valid = true;
    for (size_t index = 0; is_valid && index < HT_LENGTH(names); index++) {
        const char *path = ht_flag_text(arguments, names[index] + 2);
        const char *other = names[(index + 1) % HT_LENGTH(names)];
        is_valid = ht_check_output(names[index], path, &inputs, false, error) &&
                   (!ht_are_same_output(path, ht_flag_text(arguments, other + 2)) ||
                    HT_FAIL(error, "%s and %s would both write %s", names[index], other, path));
    }
    ht_texts_free(&inputs);
    return is_valid;
}

static int compare_command(const ht_arguments *arguments) {
    const char *rules_path = ht_flag_text(arguments, "rules");
    char *const *paths = arguments->words.items;
    ht_rules rules = {0};
    ht_error error;
    const int code = !check_outputs(arguments, &error) ||
                             (rules_path && !ht_rules_read(&rules, rules_path, &error))
                         ? ht_print_error(HT_EXIT_USAGE, &error)
                     : ht_are_recordings(paths[0], paths[1]) ? compare_recordings(arguments, &rules)
                                                             : compare_runs(arguments, &rules);
    ht_rules_free(&rules);
    return code;
}

const ht_cli_command ht_compare_command = {
    .name = "compare",
    .usage = "BASE NEW [FLAGS]",
    .summary = "Judge a run against a baseline, on the figures that repeat.\n"
               "Given traces, or folders of \"profile\", it judges a program and its call sites.\n"
               "Exits with 1 for a regression, and with 3 if the runs are not comparable.",
    .flags = flags,
    .least_words = 2,
    .most_words = 2,
    .run = compare_command,
};
