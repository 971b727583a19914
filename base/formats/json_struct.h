/* Writes a struct as JSON, reads it back with checks, copies it and frees it, all from one table of
 * its fields. json_fields.h has the macros that make a table. */
#pragma once

#include "base/formats/json.h"
#include "base/pairs.h"

typedef enum {
    HT_JSON_COUNT,   /* uint64_t or size_t */
    HT_JSON_REAL,    /* double; NaN is null */
    HT_JSON_FLAG,    /* bool */
    HT_JSON_TEXT,    /* char *, which is never NULL once it is read */
    HT_JSON_TEXTS,   /* ht_texts */
    HT_JSON_PAIRS,   /* ht_pairs */
    HT_JSON_CHOICE,  /* an enum */
    HT_JSON_STRUCT,  /* a struct */
    HT_JSON_COUNTS,  /* a pointer to size_t */
    HT_JSON_STRUCTS, /* a pointer to structs, written as a list of objects */
    HT_JSON_COLUMNS, /* the same, written as an object of lists */
    HT_JSON_CODED,   /* whatever its codec takes */
    HT_JSON_REST     /* char *: the object's fields that the table lacks, so that they survive */
} ht_json_field_kind;

/* What becomes of a blank value: a count of 0, NaN, false, an empty text or list, or a struct of
 * nothing else. A missing field reads as blank, but for a real that is HT_JSON_AS_IS, which reads
 * as 0. */
typedef enum {
    HT_JSON_AS_IS,
    HT_JSON_OR_NULL,
    HT_JSON_IF_SET,
    HT_JSON_NEEDED /* it must be there, and a text must be printable and not empty */
} ht_json_presence;

/* `json` is NULL for a missing field, and `free` may be NULL. */
typedef struct ht_json_codec {
    json_t *(*write)(const void *value);
    bool (*read)(void *value, const json_t *json, ht_error *error);
    void (*free)(void *value);
} ht_json_codec;

/* A table ends with a field that has no key. */
typedef struct ht_json_field {
    const char *key;
    size_t offset;
    const struct ht_json_field *fields; /* of a struct, or of the items */
    size_t length_offset;               /* of a pointer's count of items */
    size_t item_bytes;
    const char *const *names; /* of a choice */
    size_t name_count;
    const ht_json_codec *codec;
    ht_json_field_kind kind;
    ht_json_presence presence;
    bool is_optional; /* a count whose blank is SIZE_MAX, so that it can also be 0 */
    bool is_signed;   /* a real that may be below 0 */
    bool is_raw;      /* a text that need not be printable */
    bool is_brief;    /* a list whose objects leave out what is 0, false or empty */
} ht_json_field;

json_t *ht_json_from_struct(const void *record, const ht_json_field *fields);

/* `record` starts as zeros, and must be freed even after a failure. */
bool ht_json_to_struct(void *record, const ht_json_field *fields, const json_t *json,
                       ht_error *error);

/* The same with a file. */
bool ht_struct_write(const void *record, const ht_json_field *fields, const char *path,
                     ht_error *error);
bool ht_struct_read(void *record, const ht_json_field *fields, const char *path, ht_error *error);

/* Both fill in a record that starts as zeros. What the table lacks is not copied. */
void ht_struct_blank(void *record, const ht_json_field *fields);
void ht_struct_copy(void *record, const void *original, const ht_json_field *fields);

void ht_struct_free(void *record, const ht_json_field *fields);

json_t *ht_json_from_pair(const ht_pair *pair);

/* Fails unless the value is a text, a number or null, or a flag, which becomes "yes" or "no". */
bool ht_json_add_pair(ht_pairs *pairs, const char *key, const json_t *value, ht_error *error);
