/* Keys and values in sections, each remembering where it was written. The struct holds no
 * pointers, so it goes to a worker as it is. All zeros, then `ht_settings_init`, is empty. */
#pragma once

#include "base/option.h"

enum {
    HT_TOP = 0, /* the section before any header */
    HT_SECTIONS_MAX = 512,
    HT_SETTINGS_MAX = 4096,
    HT_SETTINGS_TEXT_BYTES = 256 * 1024
};

/* Where something was written: "boss.ini" and 7, or "--set live=5" and 0. */
typedef struct ht_origin {
    const char *source;
    uint32_t line;
} ht_origin;

/* Texts are offsets into the pool; read them with `ht_settings_text`. */
typedef struct ht_section {
    uint32_t kind;
    uint32_t name;
    uint32_t source;
    uint32_t line;
} ht_section;

typedef struct ht_setting {
    uint32_t section;
    uint32_t key;
    uint32_t value;
    uint32_t source;
    uint32_t line;
    bool is_preset;
    int64_t number; /* once checked against its option */
} ht_setting;

typedef struct ht_settings {
    size_t section_count;
    size_t setting_count;
    size_t text_bytes;
    uint32_t last_source;
    ht_section sections[HT_SECTIONS_MAX];
    ht_setting settings[HT_SETTINGS_MAX];
    char texts[HT_SETTINGS_TEXT_BYTES];
} ht_settings;

void ht_settings_init(ht_settings *settings, const char *source);

static inline const char *ht_settings_text(const ht_settings *settings, uint32_t offset) {
    return settings->texts + offset;
}

/* Both return HT_TOP when there is no such section. */
size_t ht_section_find(const ht_settings *settings, const char *kind, const char *name);
size_t ht_section_next(const ht_settings *settings, const char *kind, size_t after);

const char *ht_section_name(const ht_settings *settings, size_t section);
const char *ht_section_kind(const ht_settings *settings, size_t section);
bool ht_section_add(ht_settings *settings, const char *kind, const char *name, ht_origin origin,
                    ht_error *error);

/* Returns NULL for a key that has no value. */
const ht_setting *ht_setting_find(const ht_settings *settings, size_t section, const char *key);

/* Steps through the values of a key that may be repeated. `after` starts as NULL. */
const ht_setting *ht_setting_next(const ht_settings *settings, size_t section, const char *key,
                                  const ht_setting *after);

/* These return 0 and "" for a key that has no value. */
int64_t ht_setting_number(const ht_settings *settings, size_t section, const char *key);
size_t ht_setting_size(const ht_settings *settings, size_t section, const char *key);
const char *ht_setting_text(const ht_settings *settings, size_t section, const char *key);

/* Adds a key, whether or not it is there already. */
bool ht_setting_add(ht_settings *settings, size_t section, const char *key, const char *value,
                    ht_origin origin, ht_error *error);

/* Adds a key, or replaces all its values with this one. */
bool ht_setting_put(ht_settings *settings, size_t section, const char *key, const char *value,
                    ht_origin origin, ht_error *error);

/* Checks a section's keys against option tables, of which the last is NULL. Keys and values get
 * their one spelling and their numbers, and missing keys their presets. Paths that a file gives are
 * taken from `folder`. */
bool ht_section_check(ht_settings *settings, size_t section, const ht_option *const *tables,
                      const char *folder, ht_error *error);

/* Puts where a key was written in front of an error; or where its section was, if `key` is NULL or
 * was not written. */
void ht_settings_locate(const ht_settings *settings, size_t section, const char *key,
                        ht_error *error);

/* The same for one value of a key. */
void ht_setting_locate(const ht_settings *settings, const ht_setting *setting, ht_error *error);

#define HT_FAIL_AT(settings, section, key, error, ...)                                             \
    (ht_error_set(error, __VA_ARGS__), ht_settings_locate(settings, section, key, error), false)
