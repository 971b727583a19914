#include "allocators/backends/registry.h"
#include "base/formats/text_table.h"
#include "base/os/files.h"
#include "harness/cli/command.h"
#include "workloads/registry.h"

#include <string.h>

static void add_options(ht_text_table *table, const ht_option *options) {
    for (; options && options->name; options++) {
        ht_text_table_add_pair(table, options->name, ht_option_kind(options).text);
        ht_text_table_add_pair(table, options->preset ? options->preset : "",
                               options->help ? options->help : "");
    }
}

static void print_options(const ht_option *first, const ht_option *second) {
    ht_text_table table = ht_text_table_make("llll", "key|takes|default|meaning");
    add_options(&table, first);
    add_options(&table, second);
    ht_text_table_flush(&table, stdout);
}

static void show_workload(const ht_workload *workload) {
    printf("%s: %s\n\n", workload->name, workload->summary);
    print_options(ht_scenario_options, workload->options);
    for (const ht_section_form *form = workload->sections; form->name; form++) {
        printf("\n[%s NAME] %s\n", form->name, form->summary);
        print_options(form->options, NULL);
    }
    printf("\n[table NAME] %s one table\n",
           workload->table_options ? "declares or limits" : "limits");
    print_options(ht_table_options, workload->table_options);
    puts("\n[backend NAME] sets that backend's options\n"
         "[budget] limits any metric; see \"heaptick show metrics\"");
}

static void show_backend(const ht_spec *spec) {
    static const ht_option label[] = {
        {"as", HT_OPTION_TEXT, NULL, 0, 0, NULL, "its name in tables, charts and comparisons"},
        {0}};
    printf("%s: %s\n\n", spec->name, spec->summary);
    print_options(spec->options, label);
    printf("\nWrite options as %s:KEY=VALUE:KEY=VALUE.\n", spec->typed);
}

static void show_metrics(void) {
    ht_text_table table = ht_text_table_make("ll", "metric|meaning");
    for (const ht_metric *metric = ht_metrics; metric->name; metric++) {
        ht_text_table_add_pair(&table, metric->name, metric->help);
    }
    ht_text_table_flush(&table, stdout);
}

static void show_columns(void) {
    ht_text_table table = ht_text_table_make("ll", "column|meaning");
    for (ht_column column = 0; column < HT_COLUMN_COUNT; column++) {
        ht_text_table_add_pair(&table, ht_columns[column].name, ht_columns[column].help);
    }
    ht_text_table_flush(&table, stdout);
}

static bool is_ignored(const ht_scenario_source *scenario, const ht_setting *setting) {
    const ht_settings *settings = &scenario->settings;
    return setting->section == HT_TOP && scenario->workload->ignores_key &&
           scenario->workload->ignores_key(settings, ht_settings_text(settings, setting->key));
}

/* A file shows as it is understood: every key that counts, with its default or its value's one
 * spelling. */
static bool show_file(const char *path, ht_error *error) {
    ht_scenario_source *scenario = ht_scenario_source_load(path, NULL, 0, error);
    const ht_settings *settings = scenario ? &scenario->settings : NULL;
    for (size_t section = 0; settings && section < settings->section_count; section++) {
        const char *name = ht_section_name(settings, section);
        if (section != HT_TOP) {
            printf("\n[%s%s%s]\n", ht_section_kind(settings, section), *name ? " " : "", name);
        }
        for (size_t index = 0; index < settings->setting_count; index++) {
            const ht_setting *setting = &settings->settings[index];
            const char *value = ht_settings_text(settings, setting->value);
            const char *quote = strpbrk(value, "#;\"'") ? "\"" : "";
            if (setting->section == section && !is_ignored(scenario, setting)) {
                printf("%s = %s%s%s\n", ht_settings_text(settings, setting->key), quote, value,
                       quote);
            }
        }
    }
    ht_scenario_source_free(scenario);
    return settings != NULL;
}

static bool fail_as_unknown(const char *name, ht_error *error) {
    ht_guess guess = {.typed = name};
    for (const ht_builtin *builtin = ht_builtins; builtin->backend; builtin++) {
        ht_guess_offer(&guess, builtin->backend->name);
    }
    for (const ht_workload *const *workload = ht_workloads; *workload; workload++) {
        ht_guess_offer(&guess, (*workload)->name);
    }
    ht_offer_builtin_scenarios(&guess);
    ht_guess_offer(&guess, "metrics");
    ht_guess_offer(&guess, "columns");
    return HT_FAIL(error, "nothing is called \"%s\"%s", name, ht_guess_hint(&guess));
}

static bool show(const char *name, ht_error *error) {
    const char *text = ht_builtin_scenario_text(name);
    const ht_workload *workload = ht_workload_named(name);
    if (text) {
        fputs(text, stdout);
        if (workload) {
            printf("\n# For the workload's keys: heaptick show workload:%s\n", name);
        }
        return true;
    }
    workload = ht_text_starts_with(name, "workload:") ? ht_workload_named(strchr(name, ':') + 1)
                                                      : workload;
    if (workload) {
        show_workload(workload);
    } else if (ht_text_equal(name, "metrics")) {
        show_metrics();
    } else if (ht_text_equal(name, "columns")) {
        show_columns();
    } else if (ht_builtin_named(name) || strchr(name, ':') || strstr(name, ".so")) {
        ht_spec *spec = ht_spec_describe(name, error);
        if (!spec) {
            return false;
        }
        show_backend(spec);
        ht_spec_free(spec);
    } else {
        return ht_is_file(name) ? show_file(name, error) : fail_as_unknown(name, error);
    }
    return true;
}

static int show_command(const ht_arguments *arguments) {
    ht_error error;
    return show(arguments->words.items[0], &error) ? HT_EXIT_DONE
                                                   : ht_print_error(HT_EXIT_USAGE, &error);
}

const ht_cli_command ht_show_command = {
    .name = "show",
    .usage = "SCENARIO|FILE|BACKEND|WORKLOAD|metrics|columns",
    .summary =
        "Print a scenario's text, a backend's or workload's options, the metrics or the columns.",
    .least_words = 1,
    .most_words = 1,
    .run = show_command,
};
