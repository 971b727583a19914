#include "workloads/churn/churn_plan.h"

#include "allocators/internal/sizes.h"
#include "base/distribution.h"
#include "workloads/churn/field_plan.h"

#define TOP_TABLE "entities"

const ht_option ht_churn_table_options[] = {
    {"live", HT_OPTION_COUNT, NULL, 0, HT_MAX_POPULATION, NULL,
     "born in tick 0; with lifetimes, their steady state, and otherwise none"},
    {"size", HT_OPTION_SIZES, NULL, 0, 0, NULL, "of each object; " HT_CHURN_SIZE " if not given"},
    {"fields", HT_OPTION_TEXT, NULL, 0, 0, NULL,
     "names and sizes, such as position 12, health 4; in place of size"},
    {"alignment", HT_OPTION_BYTES, NULL, 1, 4096, NULL, "the scenario's if not given"},
    {"births", HT_OPTION_COUNT, NULL, 0, HT_MAX_POPULATION, NULL, "each tick"},
    {"deaths", HT_OPTION_COUNT, NULL, 0, HT_MAX_POPULATION, NULL,
     "each tick; as many as births if not given"},
    {"victims", HT_OPTION_CHOICE, NULL, 0, 0, HT_VICTIMS_WORDS,
     "random; or with lifetimes, all that have expired"},
    {"lifetimes", HT_OPTION_COUNT_MIX, NULL, 0, 0, NULL,
     "in ticks; 0 dies in the tick of its birth"},
    {"lookups", HT_OPTION_COUNT, NULL, 0, HT_MAX_POPULATION, NULL, "each tick; none if not given"},
    {"stale", HT_OPTION_SHARE, NULL, 0, HT_SHARE_WHOLE, NULL,
     "the share of those; 10% if not given"},
    {"update", HT_OPTION_CHOICE, NULL, 0, 0, "no|yes",
     "yes, unless it has systems or its objects all die in their own tick"},
    {0},
};

static bool is_stated(const ht_setting *setting) {
    return setting && !setting->is_preset;
}

/* The scenario's alignment is every table's, so it does not describe one. */
static bool describes_objects(const ht_settings *scenario, size_t section) {
    const ht_option *option = ht_churn_table_options;
    while (option->name && !(is_stated(ht_setting_find(scenario, section, option->name)) &&
                             (section != HT_TOP || !ht_text_equal(option->name, "alignment")))) {
        option++;
    }
    return option->name != NULL;
}

/* Only a file declares tables, so that a misspelt --set is refused. */
static bool declares_table(const ht_settings *scenario, size_t section) {
    return scenario->sections[section].line && describes_objects(scenario, section);
}

static bool has_top_table(const ht_settings *scenario) {
    size_t section = HT_TOP;
    while ((section = ht_section_next(scenario, "table", section)) != HT_TOP &&
           !declares_table(scenario, section)) {
    }
    return section == HT_TOP || describes_objects(scenario, HT_TOP);
}

/* The first key about objects, alignment aside, that the section states, or NULL. */
static const char *first_object_key(const ht_settings *scenario, size_t section,
                                    bool must_be_in_file) {
    for (const ht_option *option = ht_churn_table_options; option->name; option++) {
        const ht_setting *setting = ht_setting_find(scenario, section, option->name);
        if (is_stated(setting) && (setting->line || !must_be_in_file) &&
            !ht_text_equal(option->name, "alignment")) {
            return option->name;
        }
    }
    return NULL;
}

/* A key at the top would lose to the table's own, and bring in the top's other defaults. */
static bool check_described_once(const ht_settings *scenario, ht_error *error) {
    const size_t section = ht_section_find(scenario, "table", TOP_TABLE);
    const char *key = first_object_key(scenario, HT_TOP, false);
    return !key || section == HT_TOP || !first_object_key(scenario, section, true) ||
           HT_FAIL_AT(scenario, HT_TOP, key, error,
                      "%s: [table " TOP_TABLE "] describes these objects, so state it there, or "
                      "as table." TOP_TABLE ".%s",
                      key, key);
}

bool ht_churn_ignores_key(const ht_settings *scenario, const char *key) {
    const ht_option *option = ht_churn_table_options;
    while (option->name && !ht_text_equal(option->name, key)) {
        option++;
    }
    return option->name && !ht_text_equal(key, "alignment") && !has_top_table(scenario);
}

ht_churn_keys ht_churn_keys_of(const ht_settings *scenario, const char *table) {
    return (ht_churn_keys){scenario, ht_section_find(scenario, "table", table),
                           ht_name_equal(table, TOP_TABLE) && has_top_table(scenario)};
}

static size_t section_with(ht_churn_keys keys, const char *key) {
    return keys.reads_top && !ht_setting_find(keys.scenario, keys.section, key) ? HT_TOP
                                                                                : keys.section;
}

const ht_setting *ht_churn_key(ht_churn_keys keys, const char *key) {
    return ht_setting_find(keys.scenario, section_with(keys, key), key);
}

const char *ht_churn_text(ht_churn_keys keys, const char *key) {
    return ht_setting_text(keys.scenario, section_with(keys, key), key);
}

size_t ht_churn_number(ht_churn_keys keys, const char *key, size_t otherwise) {
    return ht_churn_key(keys, key) ? (size_t)ht_churn_key(keys, key)->number : otherwise;
}

size_t ht_churn_victims(ht_churn_keys keys) {
    return ht_churn_number(keys, "victims",
                           !ht_churn_key(keys, "lifetimes") ? HT_VICTIMS_RANDOM
                           : ht_churn_key(keys, "deaths")   ? HT_VICTIMS_LIFETIMES
                                                            : HT_VICTIMS_EXPIRED);
}

size_t ht_churn_table_of_phase(const ht_settings *scenario, const ht_workload_plan *workload_plan,
                               size_t phase) {
    const char *name = ht_setting_text(scenario, phase, "table");
    size_t index = 0;
    while (*name && index < workload_plan->table_count &&
           !ht_name_equal(workload_plan->tables[index].name, name)) {
        index++;
    }
    return index;
}

bool ht_churn_uses_lifetimes(const ht_settings *scenario, const ht_workload_plan *workload_plan,
                             size_t table) {
    bool uses = ht_churn_victims(ht_churn_keys_of(scenario, workload_plan->tables[table].name)) >=
                HT_VICTIMS_LIFETIMES;
    for (size_t phase = HT_TOP; (phase = ht_section_next(scenario, "phase", phase)) != HT_TOP;) {
        uses |= ht_churn_table_of_phase(scenario, workload_plan, phase) == table &&
                ht_setting_number(scenario, phase, "victims") >= HT_VICTIMS_LIFETIMES;
    }
    return uses;
}

static void take_sizes(ht_table_plan *table, const char *text) {
    ht_sizes sizes;
    ht_error checked_before;
    if (ht_sizes_parse(text, &sizes, &checked_before)) {
        table->min_size = ht_min(table->min_size, (size_t)sizes.min);
        table->max_size = ht_max(table->max_size, (size_t)sizes.max);
    }
}

static bool declare_fields(ht_churn_keys keys, ht_table_plan *table, ht_error *error) {
    if (is_stated(ht_churn_key(keys, "size"))) {
        return HT_FAIL_AT(keys.scenario, section_with(keys, "size"), "size", error,
                          "size: a table with fields is as large as they are together");
    }
    if (!ht_plan_fields(ht_churn_text(keys, "fields"), table, error)) {
        ht_settings_locate(keys.scenario, section_with(keys, "fields"), "fields", error);
        return false;
    }
    return true;
}

static bool declare_table(const ht_settings *scenario, const char *name,
                          ht_workload_plan *workload_plan, ht_error *error) {
    const ht_churn_keys keys = ht_churn_keys_of(scenario, name);
    const size_t alignment =
        ht_churn_number(keys, "alignment", ht_setting_size(scenario, HT_TOP, "alignment"));
    if (workload_plan->table_count == HT_TABLES_MAX) {
        return HT_FAIL_AT(scenario, keys.section, NULL, error, "a scenario has at most %d tables",
                          HT_TABLES_MAX);
    }
    if (alignment & (alignment - 1)) {
        return HT_FAIL_AT(scenario, keys.section, "alignment", error,
                          "alignment: %zu is not a power of two", alignment);
    }
    if (ht_churn_victims(keys) == HT_VICTIMS_EXPIRED && is_stated(ht_churn_key(keys, "deaths"))) {
        return HT_FAIL_AT(scenario, section_with(keys, "deaths"), "deaths", error,
                          "deaths has no effect with \"victims = expired\"");
    }
    ht_table_plan *table = ht_plan_add_table(workload_plan, name, 0, alignment);
    if (ht_churn_key(keys, "fields")) {
        return declare_fields(keys, table, error);
    }
    table->min_size = SIZE_MAX;
    take_sizes(table, ht_churn_key(keys, "size") ? ht_churn_text(keys, "size") : HT_CHURN_SIZE);
    return true;
}

static bool check_lifetimes(const ht_settings *scenario, const ht_workload_plan *workload_plan,
                            size_t table, size_t section, ht_error *error) {
    const ht_churn_keys keys = ht_churn_keys_of(scenario, workload_plan->tables[table].name);
    return !is_stated(ht_setting_find(scenario, section, "lifetimes")) ||
           is_stated(ht_churn_key(keys, "victims")) ||
           ht_churn_uses_lifetimes(scenario, workload_plan, table) ||
           HT_FAIL_AT(
               scenario, section, "lifetimes", error,
               "lifetimes has no effect without \"victims = lifetimes\" or \"victims = expired\"");
}

static bool declare_phase(const ht_settings *scenario, size_t section,
                          ht_workload_plan *workload_plan, ht_error *error) {
    const size_t tick = ht_setting_size(scenario, section, "at");
    const size_t table = ht_churn_table_of_phase(scenario, workload_plan, section);
    if (!ht_check_tick(scenario, section, "at", error)) {
        return false;
    }
    if (table == workload_plan->table_count ||
        (workload_plan->table_count > 1 && !ht_setting_find(scenario, section, "table") &&
         !ht_name_equal(workload_plan->tables->name, TOP_TABLE))) {
        ht_guess name = {.typed = ht_setting_text(scenario, section, "table")};
        for (size_t index = 0; index < workload_plan->table_count; index++) {
            ht_guess_offer(&name, workload_plan->tables[index].name);
        }
        return HT_FAIL_AT(scenario, section, "table", error,
                          "[phase %s] needs \"table\" to name one of the tables%s",
                          ht_section_name(scenario, section), ht_guess_hint(&name));
    }
    for (size_t other = HT_TOP; (other = ht_section_next(scenario, "phase", other)) != section;) {
        if (ht_setting_size(scenario, other, "at") == tick &&
            ht_churn_table_of_phase(scenario, workload_plan, other) == table) {
            return HT_FAIL_AT(scenario, section, "at", error,
                              "at: [phase %s] begins in tick %zu too",
                              ht_section_name(scenario, other), tick);
        }
    }
    if (tick <= ht_setting_size(scenario, HT_TOP, "ticks")) {
        ht_plan_add_mark(workload_plan, tick,
                         ht_str96_format("%s", ht_section_name(scenario, section)));
    }
    if (workload_plan->tables[table].field_count && ht_setting_find(scenario, section, "size")) {
        return HT_FAIL_AT(scenario, section, "size", error,
                          "size: a table with fields cannot change its size");
    }
    take_sizes(&workload_plan->tables[table], ht_setting_text(scenario, section, "size"));
    return check_lifetimes(scenario, workload_plan, table, section, error);
}

/* Through handles even a thread-safe malloc would need a lock, so threads hold pointers by default.
 */
static void declare_threads(const ht_settings *scenario, ht_workload_plan *workload_plan) {
    const char *references = ht_setting_text(scenario, HT_TOP, "references");
    workload_plan->thread_count = ht_setting_size(scenario, HT_TOP, "threads");
    workload_plan->remote_frees = ht_setting_size(scenario, HT_TOP, "remote_frees");
    workload_plan->thread_lifetime = ht_setting_size(scenario, HT_TOP, "thread_lifetime");
    workload_plan->holds_pointers =
        *references ? ht_text_equal(references, "pointers") : workload_plan->thread_count > 1;
}

bool ht_churn_declare(const ht_settings *scenario, ht_workload_plan *workload_plan,
                      ht_error *error) {
    static const char *const thread_keys[] = {"remote_frees", "thread_lifetime"};
    const bool has_top = has_top_table(scenario);
    bool is_valid = ht_check_alignment(scenario, error) && check_described_once(scenario, error) &&
                    (!has_top || declare_table(scenario, TOP_TABLE, workload_plan, error));
    for (size_t section = HT_TOP;
         is_valid && (section = ht_section_next(scenario, "table", section)) != HT_TOP;) {
        const char *name = ht_section_name(scenario, section);
        is_valid = !declares_table(scenario, section) ||
                   (has_top && ht_name_equal(name, TOP_TABLE)) ||
                   declare_table(scenario, name, workload_plan, error);
    }
    for (size_t section = HT_TOP;
         is_valid && (section = ht_section_next(scenario, "phase", section)) != HT_TOP;) {
        is_valid = declare_phase(scenario, section, workload_plan, error);
    }
    for (size_t section = HT_TOP;
         is_valid && (section = ht_section_next(scenario, "system", section)) != HT_TOP;) {
        is_valid = ht_plan_system(scenario, workload_plan, section, &(ht_system_plan){0}, error);
    }
    for (size_t index = 0; is_valid && index < HT_LENGTH(thread_keys); index++) {
        is_valid = !ht_setting_find(scenario, HT_TOP, thread_keys[index]) ||
                   ht_setting_find(scenario, HT_TOP, "threads") ||
                   HT_FAIL_AT(scenario, HT_TOP, thread_keys[index], error,
                              "%s has no effect without \"threads\"", thread_keys[index]);
    }
    declare_threads(scenario, workload_plan);
    return is_valid &&
           (!has_top ||
            check_lifetimes(scenario, workload_plan, 0,
                            section_with(ht_churn_keys_of(scenario, TOP_TABLE), "lifetimes"),
                            error));
}
