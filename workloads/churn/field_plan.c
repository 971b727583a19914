#include "workloads/churn/field_plan.h"

#include "base/quantity.h"

#include <ctype.h>
#include <string.h>

enum { NAME_BYTES = 48, MOST_FIELD_BYTES = 4096 };

const ht_option ht_system_options[] = {
    {"table", HT_OPTION_TEXT, NULL, 0, 0, NULL, "the one that it visits, where there are several"},
    {"reads", HT_OPTION_TEXT, NULL, 0, 0, NULL, "names of fields"},
    {"writes", HT_OPTION_TEXT, NULL, 0, 0, NULL, "names of fields, which it reads too"},
    {0},
};

typedef struct {
    size_t count;
    char names[HT_FIELDS_MAX][NAME_BYTES];
    size_t sizes[HT_FIELDS_MAX];
} field_list;

/* Moves the cursor past the name and the spaces after it. */
static bool scan_name(const char **cursor, char name[NAME_BYTES], ht_error *error) {
    size_t length = 0;
    while (isalnum((unsigned char)(*cursor)[length]) || (*cursor)[length] == '_') {
        length++;
    }
    if (!length || isdigit((unsigned char)**cursor)) {
        return HT_FAIL(error, "expected a field's name, of letters, digits and _, at \"%.40s\"",
                       *cursor);
    }
    if (length >= NAME_BYTES) {
        return HT_FAIL(error, "a field's name has at most %d letters", NAME_BYTES - 1);
    }
    memcpy(name, *cursor, length);
    name[length] = '\0';
    *cursor += length + strspn(*cursor + length, " \t");
    return true;
}

/* The count of fields if there is none of that name. */
static size_t field_named(const field_list *fields, const char *name) {
    size_t field = 0;
    while (field < fields->count && !ht_name_equal(fields->names[field], name)) {
        field++;
    }
    return field;
}

static bool scan_field(const char **cursor, field_list *fields, ht_error *error) {
    if (fields->count == HT_FIELDS_MAX) {
        return HT_FAIL(error, "a table has at most %d fields", HT_FIELDS_MAX);
    }
    char *name = fields->names[fields->count];
    int64_t size = 0;
    if (!scan_name(cursor, name, error)) {
        return false;
    }
    if (field_named(fields, name) < fields->count) {
        return HT_FAIL(error, "two fields are called \"%s\"", name);
    }
    if (!isdigit((unsigned char)**cursor)) {
        return HT_FAIL(error, "\"%s\" needs a size, as in \"position 12, health 4\"", name);
    }
    if (!ht_quantity_scan(cursor, HT_OPTION_BYTES, &size, error)) {
        return HT_FAIL_IN(error, "%s", name);
    }
    if (size == 0 || size > MOST_FIELD_BYTES || size % HT_WORD_BYTES) {
        return HT_FAIL(error, "the size of \"%s\" must be a multiple of %d, from %d to %d", name,
                       HT_WORD_BYTES, HT_WORD_BYTES, MOST_FIELD_BYTES);
    }
    fields->sizes[fields->count++] = (size_t)size;
    return !**cursor || **cursor == ',' ||
           HT_FAIL(error, "expected a comma after the size of \"%s\"", name);
}

static bool parse_fields(const char *text, field_list *fields, ht_error *error) {
    fields->count = 0;
    do {
        text += strspn(text, ", \t");
        if (!scan_field(&text, fields, error)) {
            return false;
        }
    } while (*text);
    return true;
}

bool ht_plan_fields(const char *text, ht_table_plan *table, ht_error *error) {
    field_list fields;
    if (!parse_fields(text, &fields, error)) {
        return HT_FAIL_IN(error, "fields");
    }
    ht_plan_set_fields(table, fields.count, fields.sizes);
    return true;
}

/* Lists the fields that a key names, but for those already in `skipped`. */
static bool parse_names(const char *text, const field_list *fields, uint32_t skipped,
                        uint8_t *numbers, size_t *count, ht_error *error) {
    uint32_t named = 0;
    for (char name[NAME_BYTES]; *(text += strspn(text, ", \t"));) {
        if (!scan_name(&text, name, error)) {
            return false;
        }
        const size_t field = field_named(fields, name);
        if (field == fields->count) {
            ht_guess guess = {.typed = name};
            for (size_t known = 0; known < fields->count; known++) {
                ht_guess_offer(&guess, fields->names[known]);
            }
            return HT_FAIL(error, "unknown field \"%s\"%s", name, ht_guess_hint(&guess));
        }
        if (named >> field & 1) {
            return HT_FAIL(error, "\"%s\" is named twice", name);
        }
        named |= 1U << field;
        if (!(skipped >> field & 1)) {
            numbers[(*count)++] = (uint8_t)field;
        }
    }
    return true;
}

static bool find_table(const ht_settings *scenario, const ht_workload_plan *workload_plan,
                       size_t section, size_t *table, ht_error *error) {
    ht_guess name = {.typed = ht_setting_text(scenario, section, "table")};
    for (*table = 0; *table < workload_plan->table_count; ++*table) {
        const char *known = workload_plan->tables[*table].name;
        if (*name.typed ? ht_name_equal(known, name.typed) : workload_plan->table_count == 1) {
            return workload_plan->tables[*table].field_count ||
                   HT_FAIL_AT(scenario, section, "table", error,
                              "[system %s] visits the table \"%s\", which has no \"fields\"",
                              ht_section_name(scenario, section), known);
        }
        ht_guess_offer(&name, known);
    }
    return HT_FAIL_AT(scenario, section, "table", error,
                      "[system %s] needs \"table\" to name one of the tables%s",
                      ht_section_name(scenario, section), ht_guess_hint(&name));
}

static bool fail_at_key(const ht_settings *scenario, size_t section, const char *key,
                        ht_error *error) {
    (void)HT_FAIL_IN(error, "%s", key);
    ht_settings_locate(scenario, section, key, error);
    return false;
}

bool ht_plan_system(const ht_settings *scenario, const ht_workload_plan *workload_plan,
                    size_t section, ht_system_plan *system, ht_error *error) {
    field_list fields;
    *system = (ht_system_plan){0};
    if (!find_table(scenario, workload_plan, section, &system->table, error)) {
        return false;
    }
    const size_t home =
        ht_section_find(scenario, "table", workload_plan->tables[system->table].name);
    const bool has_own = ht_setting_find(scenario, home, "fields") != NULL;
    parse_fields(ht_setting_text(scenario, has_own ? home : HT_TOP, "fields"), &fields, error);
    if (!parse_names(ht_setting_text(scenario, section, "writes"), &fields, 0, system->writes,
                     &system->write_count, error)) {
        return fail_at_key(scenario, section, "writes", error);
    }
    uint32_t written = 0;
    for (size_t index = 0; index < system->write_count; index++) {
        written |= 1U << system->writes[index];
    }
    if (!parse_names(ht_setting_text(scenario, section, "reads"), &fields, written, system->reads,
                     &system->read_count, error)) {
        return fail_at_key(scenario, section, "reads", error);
    }
    return system->read_count || system->write_count ||
           HT_FAIL_AT(scenario, section, NULL, error, "[system %s] needs \"reads\" or \"writes\"",
                      ht_section_name(scenario, section));
}
