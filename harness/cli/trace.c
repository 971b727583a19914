#include "base/formats/json.h"
#include "harness/cli/command.h"
#include "traces/import/read.h"
#include "traces/sites/sites_output.h"
#include "traces/summary_output.h"

static const ht_flag flags[] = {
    {"json", 0, NULL, "print the figures as JSON, with every call site"},
    {"wrapper", 0, "NAME",
     "name sites by the callers of this function; takes * and may be repeated"},
    {0}};

static void print_trace(const ht_trace_builder *trace, const ht_texts *wrappers, bool as_json) {
    ht_sites sites = ht_sites_find(&trace->stacks, &trace->summary, wrappers);
    if (as_json) {
        json_t *json = ht_trace_describe(&trace->summary);
        json_object_update_new(json, ht_sites_describe(&sites, &trace->summary));
        ht_json_print(stdout, json);
        json_decref(json);
    } else {
        ht_trace_print(&trace->summary, stdout);
        ht_sites_print(&sites, &trace->summary, stdout);
    }
    ht_sites_free(&sites);
}

static int trace_command(const ht_arguments *arguments) {
    ht_trace_builder trace = {.wants_symbols = true};
    ht_error error;
    const bool is_read = ht_trace_read(arguments->words.items[0], &trace, &error);
    if (is_read) {
        print_trace(&trace, ht_flag_values(arguments, "wrapper"),
                    ht_flag_text(arguments, "json") != NULL);
    }
    ht_trace_free(&trace);
    return is_read ? HT_EXIT_DONE : ht_print_error(HT_EXIT_USAGE, &error);
}

const ht_cli_command ht_trace_command = {
    .name = "trace",
    .usage = "FILE [--json] [--wrapper NAME]",
    .summary = "Sum up a trace: its sizes, lifetimes, peaks, threads, call sites and oddities.\n"
               "It reads heaptick's own, mtrace, heaptrack, event CSV and lifetime CSV; plain, "
               "gzip or zstd.",
    .flags = flags,
    .least_words = 1,
    .most_words = 1,
    .run = trace_command,
};
