/* Writes a struct as JSON and reads it back with checks, from one table of its fields. */
#pragma once

#include "base/formats/json.h"

#include <stddef.h>

typedef enum {
    HT_JSON_COUNT,   /* uint64_t or size_t; SIZE_MAX stands for null */
    HT_JSON_REAL,    /* double; NaN is null */
    HT_JSON_FLAG,    /* bool */
    HT_JSON_TEXT,    /* char * */
    HT_JSON_TEXTS,   /* ht_texts */
    HT_JSON_CHOICE,  /* an enum */
    HT_JSON_STRUCT,  /* a struct */
    HT_JSON_COUNTS,  /* a pointer to size_t */
    HT_JSON_STRUCTS, /* a pointer to structs, written as a list of objects */
    HT_JSON_COLUMNS  /* the same, written as an object of lists */
} ht_json_field_kind;

/* A table ends with a field that has no key. */
typedef struct ht_json_field {
    const char *key;
    size_t offset;
    const struct ht_json_field *fields; /* of a record, or of the items */
    size_t length_offset;               /* of a pointer's count of items */
    size_t item_bytes;
    const char *const *names; /* of a choice */
    size_t name_count;
    ht_json_field_kind kind;
    bool is_optional; /* a count that may be null */
} ht_json_field;

/* With `is_brief`, an object leaves out its fields that are 0, false or empty. The objects in a
 * list always do. */
json_t *ht_json_from_struct(const void *record, const ht_json_field *fields, bool is_brief);

/* `record` starts as zeros, and must be freed even after a failure. A missing field reads as 0,
 * false or empty. */
bool ht_json_to_struct(void *record, const ht_json_field *fields, const json_t *json,
                       ht_error *error);
