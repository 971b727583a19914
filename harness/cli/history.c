#include "harness/report/tables/history.h"
#include "base/os/files.h"
#include "base/os/process.h"
#include "harness/cli/command.h"
#include "harness/profile/gate/recording_side.h"
#include "harness/report/pages/history_page.h"
#include "harness/run/store/claim.h"

#include <stdlib.h>

#define USUAL_METRICS "total_ns,peak_rss_bytes,peak_footprint_bytes,mean_fragmentation"
#define PROFILE_METRICS "tick_births_p50,births,peak_live_bytes,growth_bytes_per_tick"

static const ht_flag flags[] = {
    {"output", 'o', "DIR", "the folder for history.html and its charts"},
    {"metric", 0, "NAME,...", "what to chart (" USUAL_METRICS "; others for profiles)"},
    {0},
};

static bool add_metric(ht_texts *metrics, const char *name, ht_error *error) {
    const ht_metric *metric = ht_metric_named(name);
    if (!metric) {
        ht_guess guess = {.typed = name};
        for (const ht_metric *known = ht_metrics; known->name; known++) {
            ht_guess_offer(&guess, known->name);
        }
        return HT_FAIL(error, "unknown metric \"%s\"%s", name, ht_guess_hint(&guess));
    }
    if (!ht_texts_contain(metrics, metric->name)) {
        ht_texts_add(metrics, "%s", metric->name);
    }
    return true;
}

static const char *usual_metrics(const ht_run_history *history) {
    for (size_t index = 0; index < history->all.scenario_count; index++) {
        if (ht_is_profiled(&history->all.scenarios[index])) {
            return PROFILE_METRICS;
        }
    }
    return USUAL_METRICS;
}

static bool read_metrics(const ht_arguments *arguments, ht_texts *metrics, ht_error *error) {
    ht_texts names = {0};
    ht_flag_list(arguments, "metric", &names);
    bool is_valid = true;
    for (size_t index = 0; is_valid && index < names.count; index++) {
        is_valid = add_metric(metrics, names.items[index], error);
    }
    ht_texts_free(&names);
    return is_valid;
}

/* An earlier history may be drawn over, since it holds no measurements. */
static char *claim(const char *wanted, ht_error *error) {
    if (!wanted) {
        ht_error_set(error, "history needs -o, with a folder to write into");
        return NULL;
    }
    char *page = ht_format("%s/history.html", wanted);
    char *folder = ht_claim_folder(wanted, ht_is_file(page), error);
    free(page);
    return folder;
}

static void print_changes(const ht_run_history *history, const ht_texts *metrics) {
    for (size_t index = 0; index < history->count; index++) {
        if (!history->runs[index].is_complete) {
            fprintf(stderr, "heaptick: warning: %s did not finish\n", history->runs[index].folder);
        }
    }
    ht_text_table tables[] = {ht_steps_table(history, metrics), ht_events_table(history)};
    const size_t steps = ht_text_table_rows(&tables[0]);
    printf("%zu step%s in %zu run%s.\n\n", steps, steps == 1 ? "" : "s", history->count,
           history->count == 1 ? "" : "s");
    for (size_t index = 0; index < HT_LENGTH(tables); index++) {
        if (ht_text_table_rows(&tables[index])) {
            ht_text_table_print(&tables[index], stdout);
            putchar('\n');
        }
        ht_text_table_free(&tables[index]);
    }
    fflush(stdout);
}

static int draw(const ht_run_history *history, const ht_texts *metrics, const char *folder) {
    ht_error error;
    ht_catch_interrupts();
    print_changes(history, metrics);
    const ht_report_outcome outcome = ht_history_page_write(history, metrics, folder, &error);
    if (outcome != HT_REPORT_FAILED) {
        printf("History: %s/history.html\n", folder);
    }
    return outcome == HT_REPORT_WRITTEN ? HT_EXIT_DONE
                                        : ht_print_error(HT_EXIT_NOT_MEASURED, &error);
}

static int history_command(const ht_arguments *arguments) {
    ht_texts metrics = {0};
    ht_run_history history = {0};
    ht_error error;
    const bool is_open = read_metrics(arguments, &metrics, &error) &&
                         ht_history_open(&history, &arguments->words, &error);
    if (is_open && !metrics.count) {
        ht_texts_split(&metrics, usual_metrics(&history), ',');
    }
    char *folder = is_open ? claim(ht_flag_text(arguments, "output"), &error) : NULL;
    const int code =
        folder ? draw(&history, &metrics, folder) : ht_print_error(HT_EXIT_USAGE, &error);
    free(folder);
    ht_history_close(&history);
    ht_texts_free(&metrics);
    return code;
}

const ht_cli_command ht_history_command = {
    .name = "history",
    .usage = "DIR... -o DIR [FLAGS]",
    .summary = "Chart metrics over saved runs, and mark where they stepped.",
    .flags = flags,
    .least_words = 1,
    .most_words = SIZE_MAX,
    .run = history_command,
};
