#include "allocators/backends/registry.h"
#include "base/formats/text_table.h"
#include "base/os/files.h"
#include "harness/cli/command.h"
#include "workloads/registry.h"

#include <stdlib.h>

static void print_and_free(ht_text_table *table) {
    ht_text_table_flush(table, stdout);
    putchar('\n');
}

static void list_backends(void) {
    ht_text_table table = ht_text_table_make("ll", "backend|what it is");
    for (const ht_builtin *builtin = ht_builtins; builtin->backend; builtin++) {
        ht_text_table_add_pair(&table, builtin->backend->name, builtin->backend->summary);
    }
    print_and_free(&table);
}

static void list_workloads(void) {
    ht_text_table table = ht_text_table_make("ll", "workload|what a tick does");
    for (const ht_workload *const *workload = ht_workloads; *workload; workload++) {
        ht_text_table_add_pair(&table, (*workload)->name, (*workload)->summary);
    }
    print_and_free(&table);
}

static void list_scenarios(void) {
    ht_text_table table = ht_text_table_make("ll", "scenario|what happens");
    ht_texts names = {0};
    ht_builtin_scenarios(&names);
    for (size_t index = 0; index < names.count; index++) {
        ht_error error;
        ht_scenario_source *scenario = ht_scenario_source_load(names.items[index], NULL, 0, &error);
        ht_text_table_add(&table, "%s", names.items[index]);
        ht_text_table_add(&table, "%s%s",
                          scenario ? ht_setting_text(&scenario->settings, HT_TOP, "title")
                                   : error.text,
                          index < HT_DEFAULT_SUITE_SIZE ? " (default suite)" : "");
        ht_scenario_source_free(scenario);
    }
    ht_texts_free(&names);
    print_and_free(&table);
}

static void list_absences(void) {
    static const char *const tools[][3] = {{"gnuplot", "charts", "gnuplot-nox"},
                                           {"hyperfine", "--with hyperfine", "hyperfine"},
                                           {"valgrind", "--with callgrind", "valgrind"}};
    ht_texts installed = {0};
    ht_texts absences = {0};
    ht_installed_backends(&installed, &absences);
    for (size_t index = 0; index < HT_LENGTH(tools); index++) {
        char *path = ht_program_path(tools[index][0]);
        if (!path) {
            ht_texts_add(&absences, "%s is not installed: it is needed for %s (Debian package %s)",
                         tools[index][0], tools[index][1], tools[index][2]);
        }
        free(path);
    }
    for (size_t index = 0; index < absences.count; index++) {
        puts(absences.items[index]);
    }
    ht_texts_free(&installed);
    ht_texts_free(&absences);
}

static int list_command(const ht_arguments *arguments) {
    (void)arguments;
    list_backends();
    list_workloads();
    list_scenarios();
    list_absences();
    puts("\"heaptick show NAME\" gives the details of each.");
    return HT_EXIT_DONE;
}

const ht_cli_command ht_list_command = {
    .name = "list",
    .usage = "",
    .summary = "List the backends, workloads and scenarios, and what is not installed.",
    .run = list_command,
};
