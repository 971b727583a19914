/* The rows of a table of fields. Define OWNER as the table's struct, and ARE_RAW as whether its
 * texts may be unprintable. A row's kind follows from its member's type, so the two cannot part. */
#pragma once

#include "base/formats/json_struct.h"

#define MEMBER(name) (((OWNER *)NULL)->name)
#define AT(json_key, name, rule)                                                                   \
    .key = (json_key), .offset = offsetof(OWNER, name), .presence = HT_JSON_##rule

/* clang-format off */
#define KEYED(key, name, rule) {AT(key, name, rule), .is_raw = ARE_RAW, .kind = _Generic(MEMBER(name), \
    uint64_t: HT_JSON_COUNT, double: HT_JSON_REAL, bool: HT_JSON_FLAG, char *: HT_JSON_TEXT,        \
    ht_texts: HT_JSON_TEXTS, ht_pairs: HT_JSON_PAIRS)}

/* These take the key from the member's name. */
#define FIELD(name) KEYED(#name, name, AS_IS)
#define OR_NULL(name) KEYED(#name, name, OR_NULL)
#define IF_SET(name) KEYED(#name, name, IF_SET)
#define NEEDED(name) KEYED(#name, name, NEEDED)

#define SIGNED(key, name, rule) {AT(key, name, rule), .kind = HT_JSON_REAL, .is_signed = true}
#define STRUCT(name, table, rule) {AT(#name, name, rule), .kind = HT_JSON_STRUCT, .fields = (table)}
#define CODED(name, by, rule) {AT(#name, name, rule), .kind = HT_JSON_CODED, .codec = &(by)}
#define CHOICE(name, list)                                                                         \
    {AT(#name, name, AS_IS), .kind = HT_JSON_CHOICE, .names = (list), .name_count = HT_LENGTH(list)}
#define REST(name) {AT("", name, IF_SET), .kind = HT_JSON_REST}

#define ITEMS(name, length, table, rule) AT(#name, name, rule), .fields = (table),                  \
    .length_offset = offsetof(OWNER, length), .item_bytes = sizeof *MEMBER(name)
#define LIST(name, length, table, rule) {ITEMS(name, length, table, rule), .kind = HT_JSON_STRUCTS}
/* clang-format on */
