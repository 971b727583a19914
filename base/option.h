/* Reading values by an option table. The same tables drive scenario keys, --set, backend options,
 * `show` and the error messages. */
#pragma once

#include "allocators/backend.h"
#include "base/error.h"

/* Types that only scenarios use. Their value is their text; see base/distribution.h. */
enum { HT_OPTION_SIZES = 100, HT_OPTION_COUNT_MIX };

enum { HT_VALUE_BYTES = 4096 };

typedef struct ht_parsed {
    int64_t number;
    char text[HT_VALUE_BYTES]; /* the one spelling of this value: "100k" becomes "100000" */
} ht_parsed;

/* `options` may be NULL. */
size_t ht_option_count(const ht_option *options);
const ht_option *ht_option_named(const ht_option *options, const char *name);
void ht_option_offer_all(const ht_option *options, ht_guess *guess);

/* A relative path is taken from `folder`, or from the working folder if that is NULL. */
bool ht_option_parse(const ht_option *option, const char *text, const char *folder,
                     ht_parsed *value, ht_error *error);

/* What the option takes, for help: "size or auto". */
ht_str96 ht_option_kind(const ht_option *option);
