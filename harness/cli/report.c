#include "harness/cli/command.h"
#include "harness/report/export/findings_json.h"
#include "harness/report/tables/advice.h"
#include "harness/report/tables/overview.h"
#include "harness/report/tables/summary.h"
#include "harness/run/store/run_json.h"

#include <stdlib.h>

enum { USUAL_FORMATS = HT_FORMAT_SVG | HT_FORMAT_PNG };

static const ht_flag flags[] = {
    {"format", 0, "FORMAT,...", "of the chart files: svg, png or pdf (svg,png)"},
    {"backends", 'b', "LABEL,...",
     "draw these backends, or \"all\" (the contenders and the baseline)"},
    {"ticks", 0, "FIRST-LAST", "draw only this range of ticks"},
    {0},
};

static int draw_report(const ht_run *run, unsigned formats, const ht_view *view,
                       bool needs_charts) {
    ht_error error;
    fflush(stdout);
    const ht_report_outcome outcome = ht_report_write(run, formats, view, &error);
    if (outcome == HT_REPORT_BAD_RUN || outcome == HT_REPORT_FAILED) {
        return ht_print_error(outcome == HT_REPORT_FAILED ? HT_EXIT_NOT_MEASURED : HT_EXIT_USAGE,
                              &error);
    }
    printf("Report: %s/report.html\n", run->folder);
    if (outcome == HT_REPORT_WITHOUT_CHARTS) {
        return ht_print_error(needs_charts ? HT_EXIT_NOT_MEASURED : HT_EXIT_DONE, &error);
    }
    return HT_EXIT_DONE;
}

/* Writes the findings, and the report unless `formats` is 0. */
static int finish_report(const ht_run *run, unsigned formats, const ht_view *view,
                         bool needs_charts) {
    ht_error error;
    if (!ht_run_has_advice(run)) {
        ht_verdicts_print(run, stdout);
    }
    printf("\nRun:    %s\n", run->folder);
    int code = formats ? draw_report(run, formats, view, needs_charts) : HT_EXIT_DONE;
    if (code == HT_EXIT_USAGE) {
        return code;
    }
    if (!ht_findings_write(run, &error)) {
        code = ht_print_error(HT_EXIT_NOT_MEASURED, &error);
    }
    if (ht_run_has_advice(run) && !ht_advice_print(run, stdout, &error) && code == HT_EXIT_DONE) {
        code = ht_print_error(HT_EXIT_NOT_MEASURED, &error);
    }
    return code;
}

int ht_finish_run(const ht_run *run, const ht_arguments *arguments) {
    return finish_report(
        run, ht_flag_text(arguments, "no-report") ? 0 : HT_FORMAT_SVG | HT_FORMAT_OVERVIEW_PNG,
        &(ht_view){0}, false);
}

static bool choose_backend(const ht_texts *labels, const char *name, ht_view *view,
                           ht_error *error) {
    const bool is_all = ht_text_equal(name, "all") && !ht_texts_contain(labels, name);
    ht_guess guess = {.typed = name};
    for (size_t index = 0; index < labels->count; index++) {
        const char *label = labels->items[index];
        ht_guess_offer(&guess, label);
        if ((is_all || ht_text_equal(label, name)) && !ht_texts_contain(&view->backends, label)) {
            ht_texts_add(&view->backends, "%s", label);
        }
    }
    if (is_all || ht_texts_contain(labels, name)) {
        return true;
    }
    char *list = ht_texts_join(labels, ", ");
    ht_error_set(error, "the run has no backend \"%s\"%s; it has %s", name, ht_guess_hint(&guess),
                 list);
    free(list);
    return false;
}

static bool read_backends(const ht_arguments *arguments, const ht_run *run, ht_view *view,
                          ht_error *error) {
    ht_texts labels = {0};
    ht_texts names = {0};
    for (size_t index = 0; index < run->scenario_count; index++) {
        ht_add_labels(&labels, &run->scenarios[index]);
    }
    const ht_texts *values = ht_flag_values(arguments, "backends");
    for (size_t index = 0; index < values->count; index++) {
        if (ht_texts_contain(&labels, values->items[index])) {
            ht_texts_add(&names, "%s", values->items[index]); /* a label may hold commas */
        } else {
            ht_texts_split(&names, values->items[index], ',');
        }
    }
    bool is_valid = true;
    for (size_t index = 0; is_valid && index < names.count; index++) {
        is_valid = choose_backend(&labels, names.items[index], view, error);
    }
    ht_texts_free(&names);
    ht_texts_free(&labels);
    return is_valid;
}

static bool read_ticks(const ht_arguments *arguments, const ht_run *run, ht_view *view,
                       ht_error *error) {
    if (!ht_flag_range(arguments, "ticks", 0, &view->first_tick, &view->last_tick, error)) {
        return false;
    }
    size_t last_tick = 0;
    for (size_t index = 0; index < run->scenario_count; index++) {
        last_tick =
            run->scenarios[index].ticks > last_tick ? run->scenarios[index].ticks : last_tick;
    }
    if (view->first_tick && view->first_tick >= last_tick) {
        return HT_FAIL(error, "--ticks starts at %zu, and the run ends at tick %zu",
                       view->first_tick, last_tick);
    }
    return !view->last_tick || view->first_tick != view->last_tick ||
           HT_FAIL(error, "--ticks needs two ticks or more, as in 600-900");
}

static int report_command(const ht_arguments *arguments) {
    unsigned formats = 0;
    ht_run run;
    ht_error error;
    if (!ht_flag_choices(arguments, "format", "svg|png|pdf", &formats, &error) ||
        !ht_run_open(&run, arguments->words.items[0], &error)) {
        return ht_print_error(HT_EXIT_USAGE, &error);
    }
    ht_view view = {0};
    if (!read_backends(arguments, &run, &view, &error) ||
        !read_ticks(arguments, &run, &view, &error)) {
        ht_texts_free(&view.backends);
        ht_run_close(&run);
        return ht_print_error(HT_EXIT_USAGE, &error);
    }
    ht_catch_interrupts();
    if (!run.is_complete) {
        fputs("heaptick: warning: this run did not finish, and holds only some of its scenarios\n",
              stderr);
    }
    ht_summary_print(&run, stdout);
    const int code = finish_report(&run, formats ? formats : USUAL_FORMATS, &view, true);
    ht_texts_free(&view.backends);
    ht_run_close(&run);
    return code;
}

const ht_cli_command ht_report_command = {
    .name = "report",
    .usage = "DIR [FLAGS]",
    .summary = "Print a saved run's tables, and draw its report again.",
    .flags = flags,
    .least_words = 1,
    .most_words = 1,
    .run = report_command,
};
