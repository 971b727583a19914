#include "base/formats/json.h"
#include "harness/cli/command.h"
#include "traces/import/read.h"
#include "traces/summary_output.h"

static const ht_flag flags[] = {{"json", 0, NULL, "print the figures as JSON"}, {0}};

static int trace_command(const ht_arguments *arguments) {
    ht_trace_builder trace = {0};
    ht_error error;
    const bool is_read = ht_trace_read(arguments->words.items[0], &trace, &error);
    ht_trace_free(&trace);
    if (!is_read) {
        return ht_print_error(HT_EXIT_USAGE, &error);
    }
    if (ht_flag_text(arguments, "json")) {
        json_t *json = ht_trace_describe(&trace.summary);
        ht_json_print(stdout, json);
        json_decref(json);
    } else {
        ht_trace_print(&trace.summary, stdout);
    }
    return HT_EXIT_DONE;
}

const ht_cli_command ht_trace_command = {
    .name = "trace",
    .usage = "FILE [--json]",
    .summary = "Sum up a trace: its sizes, lifetimes, peaks and oddities.\n"
               "It reads heaptick's own, mtrace, heaptrack, event CSV and lifetime CSV; plain, "
               "gzip or zstd.",
    .flags = flags,
    .least_words = 1,
    .most_words = 1,
    .run = trace_command,
};
