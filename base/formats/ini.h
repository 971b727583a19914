/* INI text as people write it: UTF-8 or marked UTF-16, any line ending, indented or not, with
 * comments after values and quotes around them. Every key keeps its line, for the errors that come
 * later. */
#pragma once

#include "base/settings.h"

#define HT_MOST_INI_BYTES ((size_t)1 << 20)

/* `settings` is all zeros. `source` names the text in errors. Headers are [KIND] or [KIND NAME]. */
bool ht_ini_parse(ht_settings *settings, const char *bytes, size_t length, const char *source,
                  ht_error *error);
bool ht_ini_read(ht_settings *settings, const char *path, ht_error *error);

/* Applies "KEY=VALUE", "KIND.KEY=VALUE" or "KIND.NAME.KEY=VALUE", adding the section if need be. */
bool ht_ini_override(ht_settings *settings, const char *assignment, const char *source,
                     ht_error *error);

/* The parts of such an assignment's left side. Those that it lacks are empty. */
typedef struct ht_key_path {
    char kind[128];
    char name[128];
    char key[128];
} ht_key_path;

bool ht_key_path_parse(const char *assignment, ht_key_path *path, ht_error *error);

/* The left side again, in lower case. It is the caller's to free. */
char *ht_key_path_join(const char *kind, const char *name, const char *key);
