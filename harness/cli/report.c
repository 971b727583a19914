#include "harness/cli/command.h"
#include "harness/report/export/findings_json.h"
#include "harness/report/tables/advice.h"
#include "harness/report/tables/summary.h"

enum { USUAL_FORMATS = HT_FORMAT_SVG | HT_FORMAT_PNG };

static const ht_flag flags[] = {
    {"format", 0, "FORMAT,...", "of the chart files: svg, png or pdf (svg,png)"},
    {0},
};

static int draw_report(const ht_run *run, unsigned formats, bool needs_charts) {
    ht_error error;
    fflush(stdout);
    const ht_report_outcome outcome = ht_report_write(run, formats, &error);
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
static int finish_report(const ht_run *run, unsigned formats, bool needs_charts) {
    ht_error error;
    int code = formats ? draw_report(run, formats, needs_charts) : HT_EXIT_DONE;
    if (code == HT_EXIT_USAGE) {
        return code;
    }
    if (!ht_findings_write(run, &error)) {
        code = ht_print_error(HT_EXIT_NOT_MEASURED, &error);
    }
    if (!ht_run_has_advice(run)) {
        ht_verdict_print(run, stdout);
    } else if (!ht_advice_print(run, stdout, &error) && code == HT_EXIT_DONE) {
        code = ht_print_error(HT_EXIT_NOT_MEASURED, &error);
    }
    return code;
}

int ht_finish_run(const ht_run *run, const ht_arguments *arguments) {
    printf("\nRun:    %s\n", run->folder);
    return finish_report(run, ht_flag_text(arguments, "no-report") ? 0 : USUAL_FORMATS, false);
}

static int report_command(const ht_arguments *arguments) {
    unsigned formats = 0;
    ht_run run;
    ht_error error;
    if (!ht_flag_choices(arguments, "format", "svg|png|pdf", &formats, &error) ||
        !ht_run_open(&run, arguments->words.items[0], &error)) {
        return ht_print_error(HT_EXIT_USAGE, &error);
    }
    ht_catch_interrupts();
    if (!run.is_complete) {
        fputs("heaptick: warning: this run did not finish, and holds only some of its scenarios\n",
              stderr);
    }
    ht_summary_print(&run, stdout);
    const int code = finish_report(&run, formats ? formats : USUAL_FORMATS, true);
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
