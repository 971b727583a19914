#include "base/settings.h"

#include <string.h>

static bool keep_text(ht_settings *settings, const char *text, uint32_t *offset, ht_error *error) {
    const size_t bytes = strlen(text) + 1;
    if (bytes > sizeof settings->texts - settings->text_bytes) {
        return HT_FAIL(error, "the keys and values come to more than %d KiB",
                       HT_SETTINGS_TEXT_BYTES / 1024);
    }
    *offset = (uint32_t)settings->text_bytes;
    memcpy(settings->texts + *offset, text, bytes);
    settings->text_bytes += bytes;
    return true;
}

static bool replace_text(ht_settings *settings, const char *text, uint32_t *offset,
                         ht_error *error) {
    return ht_text_equal(ht_settings_text(settings, *offset), text) ||
           keep_text(settings, text, offset, error);
}

static bool keep_source(ht_settings *settings, const char *source, uint32_t *offset,
                        ht_error *error) {
    const bool is_kept = replace_text(settings, source, &settings->last_source, error);
    *offset = settings->last_source;
    return is_kept;
}

void ht_settings_init(ht_settings *settings, const char *source) {
    ht_error unreachable;
    settings->text_bytes = 1; /* offset 0 is the empty text */
    ht_section_add(settings, "", "", (ht_origin){source, 0}, &unreachable);
}

const char *ht_section_name(const ht_settings *settings, size_t section) {
    return ht_settings_text(settings, settings->sections[section].name);
}

const char *ht_section_kind(const ht_settings *settings, size_t section) {
    return ht_settings_text(settings, settings->sections[section].kind);
}

size_t ht_section_next(const ht_settings *settings, const char *kind, size_t after) {
    for (size_t section = after + 1; section < settings->section_count; section++) {
        if (ht_name_equal(ht_section_kind(settings, section), kind)) {
            return section;
        }
    }
    return HT_TOP;
}

size_t ht_section_find(const ht_settings *settings, const char *kind, const char *name) {
    size_t section = ht_section_next(settings, kind, HT_TOP);
    while (section != HT_TOP && !ht_name_equal(ht_section_name(settings, section), name)) {
        section = ht_section_next(settings, kind, section);
    }
    return section;
}

bool ht_section_add(ht_settings *settings, const char *kind, const char *name, ht_origin origin,
                    ht_error *error) {
    if (settings->section_count == HT_SECTIONS_MAX) {
        return HT_FAIL(error, "there are more than %d sections", HT_SECTIONS_MAX - 1);
    }
    ht_section *section = &settings->sections[settings->section_count++];
    section->line = origin.line;
    return replace_text(settings, kind, &section->kind, error) &&
           replace_text(settings, name, &section->name, error) &&
           keep_source(settings, origin.source, &section->source, error);
}

static size_t setting_index(const ht_settings *settings, size_t section, const char *key,
                            size_t index) {
    for (; index < settings->setting_count; index++) {
        const ht_setting *setting = &settings->settings[index];
        if (setting->section == section &&
            ht_name_equal(ht_settings_text(settings, setting->key), key)) {
            break;
        }
    }
    return index;
}

const ht_setting *ht_setting_next(const ht_settings *settings, size_t section, const char *key,
                                  const ht_setting *after) {
    const size_t index =
        setting_index(settings, section, key, after ? (size_t)(after - settings->settings) + 1 : 0);
    return index < settings->setting_count ? &settings->settings[index] : NULL;
}

const ht_setting *ht_setting_find(const ht_settings *settings, size_t section, const char *key) {
    return ht_setting_next(settings, section, key, NULL);
}

int64_t ht_setting_number(const ht_settings *settings, size_t section, const char *key) {
    const ht_setting *setting = ht_setting_find(settings, section, key);
    return setting ? setting->number : 0;
}

size_t ht_setting_size(const ht_settings *settings, size_t section, const char *key) {
    return (size_t)ht_setting_number(settings, section, key);
}

const char *ht_setting_text(const ht_settings *settings, size_t section, const char *key) {
    const ht_setting *setting = ht_setting_find(settings, section, key);
    return setting ? ht_settings_text(settings, setting->value) : "";
}

static bool put_at(ht_settings *settings, size_t index, size_t section, const char *key,
                   const char *value, ht_origin origin, ht_error *error) {
    if (index == HT_SETTINGS_MAX) {
        return HT_FAIL(error, "there are more than %d keys", HT_SETTINGS_MAX);
    }
    settings->setting_count += index == settings->setting_count;
    ht_setting *setting = &settings->settings[index];
    *setting = (ht_setting){.section = (uint32_t)section, .line = origin.line};
    return keep_text(settings, key, &setting->key, error) &&
           keep_text(settings, value, &setting->value, error) &&
           keep_source(settings, origin.source, &setting->source, error);
}

bool ht_setting_add(ht_settings *settings, size_t section, const char *key, const char *value,
                    ht_origin origin, ht_error *error) {
    return put_at(settings, settings->setting_count, section, key, value, origin, error);
}

bool ht_setting_put(ht_settings *settings, size_t section, const char *key, const char *value,
                    ht_origin origin, ht_error *error) {
    const size_t index = setting_index(settings, section, key, 0);
    for (size_t other;
         (other = setting_index(settings, section, key, index + 1)) < settings->setting_count;) {
        memmove(&settings->settings[other], &settings->settings[other + 1],
                (--settings->setting_count - other) * sizeof(ht_setting));
    }
    return put_at(settings, index, section, key, value, origin, error);
}

static bool check_setting(ht_settings *settings, ht_setting *setting,
                          const ht_option *const *tables, const char *folder, ht_error *error) {
    ht_guess guess = {.typed = ht_settings_text(settings, setting->key)};
    const ht_option *option = NULL;
    for (const ht_option *const *table = tables; *table && !option; table++) {
        option = ht_option_named(*table, guess.typed);
    }
    if (!option) {
        for (; *tables; tables++) {
            ht_option_offer_all(*tables, &guess);
        }
        return HT_FAIL(error, "unknown key \"%.60s\"%s", guess.typed, ht_guess_hint(&guess));
    }
    ht_parsed value;
    if (!ht_option_parse(option, ht_settings_text(settings, setting->value),
                         setting->line ? folder : NULL, &value, error)) {
        return HT_FAIL_IN(error, "%s", option->name);
    }
    setting->number = value.number;
    return replace_text(settings, option->name, &setting->key, error) &&
           replace_text(settings, value.text, &setting->value, error);
}

static bool add_presets(ht_settings *settings, size_t section, const ht_option *options,
                        ht_error *error) {
    for (; options->name; options++) {
        if (options->preset && !ht_setting_find(settings, section, options->name)) {
            if (!ht_setting_put(settings, section, options->name, options->preset,
                                (ht_origin){"", 0}, error)) {
                return false;
            }
            settings->settings[settings->setting_count - 1].is_preset = true;
        }
    }
    return true;
}

bool ht_section_check(ht_settings *settings, size_t section, const ht_option *const *tables,
                      const char *folder, ht_error *error) {
    for (const ht_option *const *table = tables; *table; table++) {
        if (!add_presets(settings, section, *table, error)) {
            ht_settings_locate(settings, section, NULL, error);
            return false;
        }
    }
    for (size_t index = 0; index < settings->setting_count; index++) {
        ht_setting *setting = &settings->settings[index];
        if (setting->section == section &&
            !check_setting(settings, setting, tables, folder, error)) {
            ht_setting_locate(settings, setting, error);
            return false;
        }
    }
    return true;
}

static void locate(const ht_settings *settings, uint32_t source, uint32_t line, ht_error *error) {
    if (line) {
        ht_error_prefix(error, "%s:%u", ht_settings_text(settings, source), line);
    } else {
        ht_error_prefix(error, "%s", ht_settings_text(settings, source));
    }
}

void ht_setting_locate(const ht_settings *settings, const ht_setting *setting, ht_error *error) {
    const ht_section *section = &settings->sections[setting->section];
    locate(settings, setting->is_preset ? section->source : setting->source,
           setting->is_preset ? section->line : setting->line, error);
}

void ht_settings_locate(const ht_settings *settings, size_t section, const char *key,
                        ht_error *error) {
    const ht_setting *setting = key ? ht_setting_find(settings, section, key) : NULL;
    if (setting) {
        ht_setting_locate(settings, setting, error);
    } else {
        locate(settings, settings->sections[section].source, settings->sections[section].line,
               error);
    }
}
