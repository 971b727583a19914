#include "harness/plan/backend_spec.h"

#include "allocators/backends/registry.h"
#include "base/os/files.h"
#include "harness/plan/conf.h"
#include "harness/plan/malloc_spec.h"
#include "harness/plan/probe.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LABEL = 80 };

/* ---- Splitting ---- */

static bool starts_option(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '-') {
        length++;
    }
    return length > 0 && text[length] == '=';
}

/* The built-in whose name the text starts with, up to a colon. */
static const ht_backend *builtin_at(const char *text) {
    const ht_str96 name = ht_str96_format("%.*s", (int)strcspn(text, ":"), text);
    const ht_builtin *builtin = ht_builtins;
    while (builtin->backend && !ht_name_equal(builtin->backend->name, name.text)) {
        builtin++;
    }
    return builtin->backend;
}

static bool is_conf(const ht_backend *backend, const char *part) {
    return backend && backend->account_heap && strncasecmp(part, "conf=", strlen("conf=")) == 0;
}

static bool starts_own_option(const ht_backend *backend, const char *text) {
    const ht_str96 name = ht_str96_format("%.*s", (int)strcspn(text, "="), text);
    return ht_name_equal(name.text, "as") || ht_option_named(backend->options, name.text);
}

/* Splits at each ":OPTION=". Any other colon belongs to a path, a label or a malloc's settings. */
static ht_texts split_parts(const char *whole, size_t length) {
    char *text = ht_format("%.*s", (int)length, whole);
    ht_texts parts = {0};
    const ht_backend *backend = builtin_at(text);
    const char *start = text;
    for (const char *cursor = text; *cursor; cursor++) {
        const bool is_in_conf = is_conf(backend, start);
        if (is_in_conf && ht_conf_quoted_length(cursor)) {
            cursor += ht_conf_quoted_length(cursor) - 1;
        } else if (*cursor == ':' && starts_option(cursor + 1) &&
                   (!is_in_conf || starts_own_option(backend, cursor + 1))) {
            ht_texts_add(&parts, "%.*s", (int)(cursor - start), start);
            start = cursor + 1;
        }
    }
    ht_texts_add(&parts, "%s", start);
    free(text);
    return parts;
}

/* Whether what follows the comma at `length` is one more setting of a `conf`, and not a backend. */
static bool continues_conf(const char *list, size_t length) {
    const char *next = list + length + 1 + strspn(list + length + 1, " ");
    const ht_str96 name = ht_str96_format("%.*s", (int)ht_conf_name_length(next), next);
    if (!*name.text || builtin_at(next) || ht_text_ends_with(name.text, ".so")) {
        return false;
    }
    ht_texts parts = split_parts(list, length);
    const bool is_so = is_conf(builtin_at(parts.items[0]), parts.items[parts.count - 1]);
    ht_texts_free(&parts);
    return is_so;
}

static bool has_commas_only_in_files(const char *text, size_t length) {
    ht_texts parts = split_parts(text, length);
    bool is_so = true;
    for (size_t index = 0; index < parts.count; index++) {
        const char *part = parts.items[index];
        is_so = is_so && (!strchr(part, ',') || ht_is_file(index ? strchr(part, '=') + 1 : part));
    }
    ht_texts_free(&parts);
    return is_so;
}

static size_t first_spec_length(const char *list) {
    enum { MOST_COMMAS_IN_A_PATH = 8 };
    size_t length = strcspn(list, ",");
    for (size_t end = length, commas = 0; list[end] && commas < MOST_COMMAS_IN_A_PATH; commas++) {
        end += 1 + strcspn(list + end + 1, ",");
        length = has_commas_only_in_files(list, end) ? end : length;
    }
    while (list[length] && continues_conf(list, length)) {
        length += 1 + strcspn(list + length + 1, ",");
    }
    return length;
}

void ht_spec_split_list(const char *list, ht_texts *specs) {
    for (bool has_more = true; has_more;) {
        const size_t length = first_spec_length(list);
        char *spec = ht_format("%.*s", (int)length, list);
        ht_texts_add(specs, "%s", ht_text_trim(spec));
        free(spec);
        has_more = list[length] != '\0';
        list += length + has_more;
    }
}

/* ---- The backend itself ---- */

static bool find_plugin(ht_spec *spec, const char *path, const char *folder, ht_error *error) {
    static const ht_option as_path = {.type = HT_OPTION_PATH};
    ht_parsed found;
    if (!ht_option_parse(&as_path, path, folder, &found, error)) {
        return HT_FAIL_IN(error, "plug-in");
    }
    const ht_probe *probe = ht_probe_backend(found.text, &ht_c_library_heap);
    if (!probe->is_usable && !probe->has_died) {
        return HT_FAIL(error, "plug-in %s: %s", path, probe->reason.text);
    }
    /* One that dies as it loads will die again in its own cases, and cost only those. */
    ht_text_copy(spec->choice.source, sizeof spec->choice.source, found.text);
    spec->name = probe->has_died ? ht_path_stem(path) : ht_duplicate(probe->description.name);
    spec->summary = ht_duplicate(probe->description.summary);
    spec->flags = probe->description.flags;
    spec->has_columns = probe->description.has_columns;
    spec->options = probe->options;
    ht_text_make_printable(spec->name);
    return true;
}

static bool find_backend(ht_spec *spec, const char *name, const char *folder, ht_error *error) {
    if (strchr(name, '/') || ht_text_ends_with(name, ".so")) {
        return find_plugin(spec, name, folder, error);
    }
    ht_guess guess = {.typed = name};
    for (const ht_builtin *builtin = ht_builtins; builtin->backend; builtin++) {
        const ht_backend *backend = builtin->backend;
        if (ht_name_equal(backend->name, name)) {
            ht_text_copy(spec->choice.source, sizeof spec->choice.source, backend->name);
            spec->name = ht_duplicate(backend->name);
            spec->summary = ht_duplicate(backend->summary);
            spec->flags = backend->flags;
            spec->has_columns = backend->columns != NULL;
            spec->options = backend->options;
            spec->is_malloc = backend->account_heap != NULL;
            return true;
        }
        ht_guess_offer(&guess, backend->name);
    }
    if (strchr(name, ':')) {
        return HT_FAIL(error, "backend \"%s\": an option is written NAME:OPTION=VALUE", name);
    }
    return HT_FAIL(error, "unknown backend \"%s\"%s", name, ht_guess_hint(&guess));
}

/* ---- Its options ---- */

static const ht_option *set_option(ht_spec *spec, const char *name, const char *text,
                                   const char *folder, ht_error *error) {
    const ht_option *option = ht_option_named(spec->options, name);
    ht_parsed value;
    if (!option) {
        ht_guess guess = {.typed = name};
        ht_option_offer_all(spec->options, &guess);
        ht_error_set(error, "%s has no option \"%s\"%s", spec->name, name, ht_guess_hint(&guess));
        return NULL;
    }
    if (!ht_option_parse(option, text, folder, &value, error) ||
        (strlen(value.text) >= HT_OPTION_TEXT_BYTES && !HT_FAIL(error, "the value is too long"))) {
        ht_error_prefix(error, "%s:%s", spec->name, option->name);
        return NULL;
    }
    spec->choice.numbers[option - spec->options] = value.number;
    ht_text_copy(spec->choice.texts[option - spec->options], HT_OPTION_TEXT_BYTES, value.text);
    return option;
}

static bool set_presets(ht_spec *spec, ht_error *error) {
    for (const ht_option *option = spec->options; option && option->name; option++) {
        if (option->preset && !set_option(spec, option->name, option->preset, NULL, error)) {
            return HT_FAIL_IN(error, "bad default");
        }
    }
    return true;
}

static bool set_from_section(ht_spec *spec, const ht_settings *scenario, const char *folder,
                             ht_error *error) {
    const size_t section = scenario ? ht_section_find(scenario, "backend", spec->name) : HT_TOP;
    for (size_t index = 0; section != HT_TOP && index < scenario->setting_count; index++) {
        const ht_setting *setting = &scenario->settings[index];
        const char *key = ht_settings_text(scenario, setting->key);
        if (setting->section == section &&
            !set_option(spec, key, ht_settings_text(scenario, setting->value),
                        setting->line ? folder : NULL, error)) {
            ht_settings_locate(scenario, section, key, error);
            return false;
        }
    }
    return true;
}

static bool set_label(ht_spec *spec, const char *label, ht_error *error) {
    if (spec->label) {
        return HT_FAIL(error, "%s:as is given twice", spec->name);
    }
    spec->label = ht_duplicate(label);
    return (*label && strlen(label) <= LONGEST_LABEL && ht_text_is_printable(label)) ||
           HT_FAIL(error, "%s:as must be plain text of 1 to %d bytes", spec->name, LONGEST_LABEL);
}

/* A path shows as its last part, so that ids match between machines. */
static void make_label(ht_spec *spec, const ht_choice *before, const bool is_given[]) {
    char label[512];
    ht_text_copy(label, sizeof label, spec->name);
    for (size_t index = 0; index < ht_option_count(spec->options); index++) {
        const char *text = spec->choice.texts[index];
        if (is_given[index] && !ht_text_equal(text, before->texts[index])) {
            const bool is_path = spec->options[index].type == HT_OPTION_PATH;
            ht_text_append(label, sizeof label, ":%s=%s", spec->options[index].name,
                           is_path ? strrchr(text, '/') + 1 : text);
        }
    }
    ht_text_make_printable(label);
    spec->label = ht_duplicate(label);
}

static bool set_from_parts(ht_spec *spec, const ht_texts *parts, const char *folder,
                           ht_error *error) {
    const ht_choice before = spec->choice;
    bool is_given[HT_OPTIONS_MAX] = {false};
    for (size_t index = 1; index < parts->count; index++) {
        char *value = parts->items[index];
        const char *name = strsep(&value, "=");
        if (ht_name_equal(name, "as")) {
            if (!set_label(spec, value, error)) {
                return false;
            }
            continue;
        }
        const ht_option *option = set_option(spec, name, value, folder, error);
        if (!option) {
            return false;
        }
        if (is_given[option - spec->options]) {
            return HT_FAIL(error, "%s:%s is given twice", spec->name, option->name);
        }
        is_given[option - spec->options] = true;
    }
    if (!spec->label) {
        make_label(spec, &before, is_given);
    }
    return true;
}

/* ---- Together ---- */

static ht_spec *read_spec(const char *text, const ht_spec_context *context, ht_error *error) {
    const char *folder = context->text_folder;
    ht_spec *spec = ht_allocate(1, sizeof *spec);
    ht_texts parts = split_parts(text, strlen(text));
    spec->typed = ht_duplicate(text);
    spec->heap = ht_c_library_heap;
    const bool is_valid =
        find_backend(spec, parts.items[0], folder, error) && set_presets(spec, error) &&
        set_from_section(spec, context->scenario, context->scenario_folder, error) &&
        set_from_parts(spec, &parts, folder, error);
    ht_texts_free(&parts);
    if (!is_valid) {
        ht_spec_free(spec);
        return NULL;
    }
    return spec;
}

ht_spec *ht_spec_describe(const char *text, ht_error *error) {
    return read_spec(text, &(ht_spec_context){0}, error);
}

ht_spec *ht_spec_parse(const char *text, const ht_spec_context *context, ht_error *error) {
    ht_spec *spec = read_spec(text, context ? context : &(ht_spec_context){0}, error);
    if (spec && spec->is_malloc && !ht_malloc_spec_resolve(spec, error)) {
        ht_spec_free(spec);
        return NULL;
    }
    return spec;
}

void ht_spec_free(ht_spec *spec) {
    if (spec) {
        free(spec->typed);
        free(spec->label);
        free(spec->name);
        free(spec->summary);
        ht_texts_free(&spec->notes);
        free(spec);
    }
}

void ht_installed_backends(ht_texts *names, ht_texts *absences) {
    for (const ht_builtin *builtin = ht_builtins; builtin->backend; builtin++) {
        ht_error error;
        ht_spec *spec = ht_spec_parse(builtin->backend->name, NULL, &error);
        if (spec || !builtin->package) {
            ht_texts_add(names, "%s", builtin->backend->name);
        } else {
            ht_texts_add(absences, "%s", error.text);
        }
        ht_spec_free(spec);
    }
}

void ht_spec_fill_job(const ht_spec *spec, ht_job *job) {
    job->heap = spec->heap;
    job->choices[0] = spec->choice;
    job->choice_count = 1;
    memset(job->choice_of_table, 0, sizeof job->choice_of_table);
}
