#include "harness/plan/scenario.h"

#include "base/embedded.h"
#include "base/formats/ini.h"
#include "base/formats/words.h"
#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/os/pipes.h"
#include "harness/plan/program_plan.h"
#include "harness/plan/replay_plan.h"
#include "harness/program/executable.h"
#include "harness/run/metrics.h"
#include "traces/import/read.h"
#include "workloads/registry.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define BUILTIN_FOLDER "workloads/scenarios/"
#define LAYOUT_WORDS "rows|columns"
#define MOST_CAPACITY_BYTES ((int64_t)1 << 40)

enum { MOST_METRICS = 64 };

const ht_option ht_scenario_options[] = {
    {"title", HT_OPTION_TEXT, NULL, 0, 0, NULL, "shown in tables and charts"},
    {"workload", HT_OPTION_TEXT, "churn", 0, 0, NULL,
     "what a tick does; naming a trace or a command implies it"},
    {"ticks", HT_OPTION_COUNT, "1000", 1, HT_MAX_TICKS, NULL, "after start-up, which is tick 0"},
    {"warmup", HT_OPTION_COUNT, "0", 0, HT_MAX_TICKS, NULL, "ticks left out of the summary times"},
    {"seed", HT_OPTION_COUNT, "1", 0, (int64_t)1 << 53, NULL, "of all randomness"},
    {"pace", HT_OPTION_TIME, "0", 0, 10 * (int64_t)HT_SECOND_NS, NULL,
     "a tick's length in wall time, such as 60Hz; 0 runs flat out"},
    {"huge_pages", HT_OPTION_CHOICE, NULL, 0, 0, "off|on|no|yes|false|true",
     "allow transparent huge pages in timing passes; off by default, except for a program"},
    {"layout", HT_OPTION_CHOICE, NULL, 0, 0, LAYOUT_WORDS,
     "of the tables that have fields: whole structs, by default, or an array for each field"},
    {0},
};

const ht_option ht_table_options[] = {
    {"capacity", HT_OPTION_COUNT, NULL, 1, HT_MAX_POPULATION, "none", "the most live objects"},
    {"capacity_bytes", HT_OPTION_BYTES, NULL, 1, MOST_CAPACITY_BYTES, "none",
     "the most bytes that they ask for"},
    {"on_full", HT_OPTION_CHOICE, NULL, 0, 0, HT_POLICY_WORDS, "grow, unless the workload says"},
    {"victim", HT_OPTION_CHOICE, NULL, 0, 0, HT_VICTIM_WORDS, "who is evicted; oldest by default"},
    {"layout", HT_OPTION_CHOICE, NULL, 0, 0, LAYOUT_WORDS, "the scenario's if not given"},
    {"backend", HT_OPTION_TEXT, NULL, 0, 0, NULL, "pins this table, whatever is under test"},
    {0},
};

bool ht_wants_huge_pages(const ht_settings *settings) {
    const ht_setting *choice = ht_setting_find(settings, HT_TOP, "huge_pages");
    return choice ? choice->number % 2 : ht_setting_find(settings, HT_TOP, "command") != NULL;
}

void ht_builtin_scenarios(ht_texts *names) {
    ht_texts_split(names, "birth-death,event-log,mixed-sizes", ',');
    for (const ht_embedded_file *file = ht_embedded_files; file->path; file++) {
        char *stem = ht_path_stem(file->path);
        if (ht_text_starts_with(file->path, BUILTIN_FOLDER) && !ht_texts_contain(names, stem)) {
            ht_texts_add(names, "%s", stem);
        }
        free(stem);
    }
}

const char *ht_builtin_scenario_text(const char *name) {
    char *path = ht_format(BUILTIN_FOLDER "%s.ini", name);
    const char *text = ht_embedded_text(path);
    free(path);
    return text;
}

/* ---- Checking ---- */

static bool check_top(ht_scenario_source *scenario, ht_error *error) {
    ht_settings *settings = &scenario->settings;
    const ht_setting *named = ht_setting_find(settings, HT_TOP, "workload");
    const char *implied = ht_setting_find(settings, HT_TOP, "trace")     ? "trace"
                          : ht_setting_find(settings, HT_TOP, "command") ? "program"
                                                                         : "churn";
    ht_guess guess = {.typed = named ? ht_settings_text(settings, named->value) : implied};
    scenario->workload = ht_workload_named(guess.typed);
    if (!scenario->workload) {
        for (const ht_workload *const *workload = ht_workloads; *workload; workload++) {
            ht_guess_offer(&guess, (*workload)->name);
        }
        return HT_FAIL_AT(settings, HT_TOP, "workload", error, "unknown workload \"%.60s\"%s",
                          guess.typed, ht_guess_hint(&guess));
    }
    const ht_option *const tables[] = {ht_scenario_options, scenario->workload->options, NULL};
    return ht_setting_put(settings, HT_TOP, "workload", scenario->workload->name,
                          (ht_origin){"", 0}, error) &&
           ht_section_check(settings, HT_TOP, tables, scenario->folder, error);
}

static bool put_count(ht_scenario_source *scenario, const char *key, size_t count,
                      ht_error *error) {
    return ht_setting_put(&scenario->settings, HT_TOP, key, ht_str96_format("%zu", count).text,
                          (ht_origin){"", 0}, error) &&
           check_top(scenario, error);
}

/* A run that the command line cuts shorter than its warm-up keeps its second half. */
static bool check_length(ht_scenario_source *scenario, ht_error *error) {
    ht_settings *settings = &scenario->settings;
    const ht_setting *ticks = ht_setting_find(settings, HT_TOP, "ticks");
    scenario->ticks =
        scenario->workload_plan.ticks ? scenario->workload_plan.ticks : (size_t)ticks->number;
    scenario->warmup = ht_setting_size(settings, HT_TOP, "warmup");
    if (scenario->warmup < scenario->ticks) {
        return scenario->ticks == (size_t)ticks->number ||
               put_count(scenario, "ticks", scenario->ticks, error);
    }
    if (ticks->line || ticks->is_preset || !ht_setting_find(settings, HT_TOP, "warmup")->line) {
        return HT_FAIL_AT(settings, HT_TOP, "warmup", error,
                          "warmup: %zu leaves none of the %zu ticks to time", scenario->warmup,
                          scenario->ticks);
    }
    scenario->warmup = scenario->ticks / 2;
    scenario->is_warmup_shortened = true;
    return put_count(scenario, "warmup", scenario->warmup, error);
}

static const ht_option *budget_options(void) {
    static ht_option options[MOST_METRICS + 1];
    for (size_t index = 0; index < MOST_METRICS && ht_metrics[index].name; index++) {
        const ht_metric *metric = &ht_metrics[index];
        const int64_t most = metric->unit == HT_OPTION_SHARE ? HT_SHARE_WHOLE : (int64_t)1 << 53;
        options[index] = (ht_option){.name = metric->name, .type = metric->unit, .max = most};
    }
    return options;
}

static const ht_option *options_of_kind(const ht_scenario_source *scenario, ht_guess *kind) {
    const ht_section_form common[] = {
        {"table", ht_table_options, NULL}, {"budget", budget_options(), NULL}, {0}};
    const ht_section_form *const lists[] = {common, scenario->workload->sections};
    for (size_t list = 0; list < HT_LENGTH(lists); list++) {
        for (const ht_section_form *form = lists[list]; form->name; form++) {
            if (ht_text_equal(form->name, kind->typed)) {
                return form->options;
            }
            ht_guess_offer(kind, form->name);
        }
    }
    ht_guess_offer(kind, "backend");
    return NULL;
}

/* A [backend] is checked later, against that backend's own options. */
static bool check_section(ht_scenario_source *scenario, size_t section, ht_error *error) {
    ht_settings *settings = &scenario->settings;
    ht_guess kind = {.typed = ht_section_kind(settings, section)};
    const ht_option *const tables[] = {
        options_of_kind(scenario, &kind),
        ht_text_equal(kind.typed, "table") ? scenario->workload->table_options : NULL, NULL};
    const bool needs_name = !ht_text_equal(kind.typed, "budget");
    if (!tables[0] && !ht_text_equal(kind.typed, "backend")) {
        return HT_FAIL_AT(settings, section, NULL, error, "unknown section \"%.60s\"%s", kind.typed,
                          ht_guess_hint(&kind));
    }
    if (needs_name != (*ht_section_name(settings, section) != '\0')) {
        return HT_FAIL_AT(settings, section, NULL, error, "[%s] %s", kind.typed,
                          needs_name ? "needs a name after its kind" : "takes no name");
    }
    return !tables[0] || ht_section_check(settings, section, tables, scenario->folder, error);
}

static size_t table_named(const ht_workload_plan *workload_plan, ht_guess *name) {
    size_t index = 0;
    for (; index < workload_plan->table_count &&
           !ht_name_equal(workload_plan->tables[index].name, name->typed);
         index++) {
        ht_guess_offer(name, workload_plan->tables[index].name);
    }
    return index;
}

static void take_limit(const ht_setting *setting, size_t *limit) {
    if (setting) {
        *limit = setting->number < 0 ? 0 : (size_t)setting->number;
    }
}

static bool apply_table(ht_scenario_source *scenario, size_t section, ht_error *error) {
    const ht_settings *settings = &scenario->settings;
    ht_guess name = {.typed = ht_section_name(settings, section)};
    const size_t index = table_named(&scenario->workload_plan, &name);
    if (index == scenario->workload_plan.table_count) {
        return HT_FAIL_AT(settings, section, NULL, error, "unknown table \"%s\"%s", name.typed,
                          ht_guess_hint(&name));
    }
    ht_table_plan *table = &scenario->workload_plan.tables[index];
    const ht_setting *on_full = ht_setting_find(settings, section, "on_full");
    const ht_setting *victim = ht_setting_find(settings, section, "victim");
    const ht_setting *capacity = ht_setting_find(settings, section, "capacity");
    const ht_setting *capacity_bytes = ht_setting_find(settings, section, "capacity_bytes");
    take_limit(capacity, &table->capacity);
    take_limit(capacity_bytes, &table->capacity_bytes);
    table->on_full = on_full ? (ht_policy)on_full->number : table->on_full;
    table->victim = victim ? (ht_victim)victim->number : table->victim;
    if (table->on_full != HT_GROW && !table->capacity && !table->capacity_bytes && !capacity &&
        !capacity_bytes) {
        return HT_FAIL_AT(settings, section, "on_full", error,
                          "on_full has no effect without a capacity or capacity_bytes");
    }
    return true;
}

static bool apply_layouts(ht_scenario_source *scenario, ht_error *error) {
    const ht_settings *settings = &scenario->settings;
    bool has_fields = false;
    for (size_t index = 0; index < scenario->workload_plan.table_count; index++) {
        ht_table_plan *table = &scenario->workload_plan.tables[index];
        const size_t section = ht_section_find(settings, "table", table->name);
        const bool has_own = section != HT_TOP && ht_setting_find(settings, section, "layout");
        const bool wants_columns =
            ht_setting_number(settings, has_own ? section : HT_TOP, "layout");
        if (has_own && wants_columns && !table->field_count) {
            return HT_FAIL_AT(settings, section, "layout", error,
                              "layout: the table \"%s\" has no fields to store in columns",
                              table->name);
        }
        table->wants_columns = wants_columns && table->field_count;
        has_fields |= table->field_count > 0;
    }
    return has_fields || !ht_setting_number(settings, HT_TOP, "layout") ||
           HT_FAIL_AT(settings, HT_TOP, "layout", error,
                      "layout: no table has fields to store in columns");
}

static bool declare(ht_scenario_source *scenario, ht_error *error) {
    const ht_workload *workload = scenario->workload;
    if (workload == &ht_program_workload) {
        const bool has_ticks = !ht_setting_find(&scenario->settings, HT_TOP, "ticks")->is_preset;
        scenario->workload_plan.ticks = has_ticks ? 0 : HT_DEFAULT_PROGRAM_TICKS;
        return ht_plan_program(&scenario->settings, scenario->folder, &scenario->program, error);
    }
    if (workload != &ht_trace_workload) {
        return workload->declare(&scenario->settings, &scenario->workload_plan, error);
    }
    const size_t *first = &scenario->workload_plan.first_timed_tick;
    return ht_plan_replay(&scenario->settings, &scenario->workload_plan, &scenario->routes,
                          error) &&
           (!*first || put_count(scenario, "warmup", *first - 1, error));
}

bool ht_scenario_check(ht_scenario_source *scenario, ht_error *error) {
    const ht_settings *settings = &scenario->settings;
    bool is_valid = check_top(scenario, error);
    for (size_t section = 1; is_valid && section < settings->section_count; section++) {
        is_valid = check_section(scenario, section, error);
    }
    is_valid = is_valid && declare(scenario, error) && check_length(scenario, error);
    for (size_t section = HT_TOP;
         is_valid && (section = ht_section_next(settings, "table", section)) != HT_TOP;) {
        is_valid = apply_table(scenario, section, error);
    }
    return is_valid && apply_layouts(scenario, error);
}

/* ---- Loading ---- */

void ht_offer_builtin_scenarios(ht_guess *guess) {
    ht_texts names = {0};
    ht_builtin_scenarios(&names);
    for (size_t index = 0; index < names.count; index++) {
        ht_guess_offer(guess, names.items[index]);
    }
    ht_texts_free(&names);
}

/* "game.mtrace.gz" is called "game". */
static bool name_trace(ht_scenario_source *scenario, const char *path, ht_error *error) {
    if (ht_text_ends_with(path, ".gz") || ht_text_ends_with(path, ".zst")) {
        char *stem = ht_path_stem(scenario->name);
        free(scenario->name);
        scenario->name = stem;
    }
    ht_settings_init(&scenario->settings, path);
    return ht_setting_put(&scenario->settings, HT_TOP, "trace", path, (ht_origin){path, 0}, error);
}

static bool is_launcher(const char *program) {
    static const char *const names[] = {"env",     "xvfb-run", "taskset",    "nice",
                                        "setarch", "timeout",  "gamemoderun"};
    bool is_known = false;
    for (size_t index = 0; index < HT_LENGTH(names); index++) {
        is_known |= ht_text_equal(basename(program), names[index]);
    }
    return is_known;
}

char *ht_command_name(const ht_texts *words) {
    const char *program = words->count ? words->items[0] : "program";
    for (size_t index = 1; index < words->count; index++) {
        program = is_launcher(program) && ht_is_program(words->items[index]) ? words->items[index]
                                                                             : program;
    }
    char *name = ht_path_stem(program);
    ht_text_make_printable(name);
    return name;
}

static bool name_command(ht_scenario_source *scenario, const char *command, ht_error *error) {
    ht_texts words = {0};
    const bool is_split = ht_words_split(command, &words, error);
    scenario->name = ht_command_name(&words);
    ht_texts_free(&words);
    ht_settings_init(&scenario->settings, "the command");
    return is_split && ht_setting_put(&scenario->settings, HT_TOP, "command", command,
                                      (ht_origin){"the command", 0}, error);
}

static bool read_source(ht_scenario_source *scenario, const char *source, ht_error *error) {
    if (ht_text_starts_with(source, HT_COMMAND_SOURCE) && !ht_is_file(source)) {
        return name_command(scenario, source + strlen(HT_COMMAND_SOURCE), error);
    }
    const char *text = ht_builtin_scenario_text(source);
    scenario->name = text ? ht_duplicate(source) : ht_path_stem(source);
    ht_text_make_printable(scenario->name);
    if (text) {
        return ht_ini_parse(&scenario->settings, text, strlen(text), source, error);
    }
    if (!ht_is_file(source) && !strpbrk(source, "./")) {
        ht_guess guess = {.typed = source};
        ht_offer_builtin_scenarios(&guess);
        return HT_FAIL(error, "no scenario or file is called \"%s\"%s", source,
                       ht_guess_hint(&guess));
    }
    if (ht_is_file(source) && ht_is_program(source)) {
        return HT_FAIL(error, "%s is a program; put -- before it", source);
    }
    if (ht_is_trace(source)) {
        return name_trace(scenario, source, error);
    }
    scenario->folder = ht_is_pipe(source) ? ht_duplicate(".") : ht_path_folder(source);
    return ht_ini_read(&scenario->settings, source, error) &&
           (scenario->settings.setting_count || HT_FAIL(error, "%s: the file has no keys", source));
}

ht_scenario_source *ht_scenario_source_load(const char *source, const ht_override *overrides,
                                            size_t count, ht_error *error) {
    ht_scenario_source *scenario = ht_allocate(1, sizeof *scenario);
    bool is_valid = read_source(scenario, source, error);
    for (size_t index = 0; is_valid && index < count; index++) {
        is_valid = ht_ini_override(&scenario->settings, overrides[index].assignment,
                                   overrides[index].source, error);
    }
    if (!is_valid || !ht_scenario_check(scenario, error)) {
        ht_scenario_source_free(scenario);
        return NULL;
    }
    return scenario;
}

void ht_scenario_source_free(ht_scenario_source *scenario) {
    if (scenario) {
        free(scenario->name);
        free(scenario->folder);
        free(scenario->routes.routes_of_stack);
        ht_program_free(&scenario->program);
        free(scenario);
    }
}

bool ht_scenario_knows(const ht_scenario_source *scenario, const char *assignment) {
    ht_key_path path;
    ht_error malformed;
    if (!ht_key_path_parse(assignment, &path, &malformed)) {
        return false;
    }
    if (!*path.kind) {
        return ht_option_named(ht_scenario_options, path.key) ||
               ht_option_named(scenario->workload->options, path.key);
    }
    if (ht_text_equal(path.kind, "table")) {
        return table_named(&scenario->workload_plan, &(ht_guess){.typed = path.name}) <
               scenario->workload_plan.table_count;
    }
    return ht_text_equal(path.kind, "budget") || ht_text_equal(path.kind, "backend") ||
           ht_section_find(&scenario->settings, path.kind, path.name) != HT_TOP;
}

ht_pairs ht_scenario_source_describe(const ht_scenario_source *scenario) {
    const ht_settings *settings = &scenario->settings;
    ht_pairs described = {0};
    for (size_t index = 0; index < settings->setting_count; index++) {
        const ht_setting *setting = &settings->settings[index];
        char *key = ht_key_path_join(ht_section_kind(settings, setting->section),
                                     ht_section_name(settings, setting->section),
                                     ht_settings_text(settings, setting->key));
        /* A trace stands for its contents, wherever the file lies and whatever it is called. */
        const ht_str96 digest =
            ht_str96_format("%016" PRIx64, scenario->workload_plan.replay.file.kept.digest);
        const char *earlier = ht_pairs_text(&described, key);
        char *values = ht_format("%s%s%s", earlier, *earlier ? ", " : "",
                                 ht_settings_text(settings, setting->value));
        ht_pairs_set(&described, key, ht_text_equal(key, "trace") ? digest.text : values, 0);
        free(values);
        free(key);
    }
    if (scenario->program.path) {
        char *command = ht_describe_command(&scenario->program);
        ht_pairs_set(&described, "command", command, 0);
        free(command);
    }
    if (scenario->program.input_path) {
        ht_pairs_set(&described, "input", basename(scenario->program.input_path), 0);
    }
    return described;
}
