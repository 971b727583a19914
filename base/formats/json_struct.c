#include "base/formats/json_struct.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

_Static_assert(sizeof(size_t) == sizeof(uint64_t), "one kind of field serves both");

#define MOST_REAL 1e19

static const ht_json_field bare_count = {.kind = HT_JSON_COUNT};

/* ---- Writing ---- */

static json_t *write_field(const char *record, const ht_json_field *field);

static json_t *write_list(const char *items, size_t count, size_t item_bytes,
                          const ht_json_field *field) {
    json_t *list = json_array();
    for (size_t index = 0; index < count; index++) {
        json_array_append_new(list, write_field(items + index * item_bytes, field));
    }
    return list;
}

static json_t *write_items(const char *record, const ht_json_field *field) {
    const char *items = *(char *const *)(record + field->offset);
    const size_t count = *(const size_t *)(record + field->length_offset);
    if (field->kind != HT_JSON_COLUMNS) {
        const ht_json_field item = {.kind = HT_JSON_STRUCT, .fields = field->fields};
        return write_list(items, count, field->item_bytes, field->fields ? &item : &bare_count);
    }
    json_t *columns = json_object();
    for (const ht_json_field *column = field->fields; count && column->key; column++) {
        json_object_set_new(columns, column->key,
                            write_list(items, count, field->item_bytes, column));
    }
    return columns;
}

static json_t *write_field(const char *record, const ht_json_field *field) {
    const void *value = record + field->offset;
    switch (field->kind) {
    case HT_JSON_COUNT:
        return *(const uint64_t *)value > INT64_MAX ? json_null()
                                                    : json_integer(*(const json_int_t *)value);
    case HT_JSON_REAL:
        return ht_json_from_number(*(const double *)value);
    case HT_JSON_FLAG:
        return json_boolean(*(const bool *)value);
    case HT_JSON_TEXT:
        return ht_json_from_text(*(char *const *)value);
    case HT_JSON_TEXTS:
        return write_list((const char *)((const ht_texts *)value)->items,
                          ((const ht_texts *)value)->count, sizeof(char *),
                          &(ht_json_field){.kind = HT_JSON_TEXT});
    case HT_JSON_CHOICE:
        return json_string(field->names[*(const unsigned *)value]);
    case HT_JSON_STRUCT:
        return ht_json_from_struct(value, field->fields, !field->key);
    default:
        return write_items(record, field);
    }
}

static bool is_empty(json_t *json) {
    bool has_nothing = json_is_object(json);
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at)) {
        has_nothing &= is_empty(json_object_iter_value(at));
    }
    return has_nothing || json_is_false(json) ||
           (json_is_number(json) && json_number_value(json) == 0) ||
           (json_is_string(json) && !json_string_length(json)) ||
           (json_is_array(json) && !json_array_size(json));
}

json_t *ht_json_from_struct(const void *record, const ht_json_field *fields, bool is_brief) {
    json_t *object = json_object();
    for (const ht_json_field *field = fields; field->key; field++) {
        json_t *value = write_field(record, field);
        if (is_brief && is_empty(value)) {
            json_decref(value);
        } else {
            json_object_set_new(object, field->key, value);
        }
    }
    return object;
}

/* ---- Reading ---- */

static bool read_field(char *record, const ht_json_field *field, const json_t *json,
                       ht_error *error);

static bool read_list(char *items, size_t count, size_t item_bytes, const ht_json_field *field,
                      const json_t *list, ht_error *error) {
    if (list && (!json_is_array(list) || json_array_size(list) != count)) {
        return HT_FAIL(error, "it is not a list of %zu", count);
    }
    for (size_t index = 0; index < count; index++) {
        if (!read_field(items + index * item_bytes, field, json_array_get(list, index), error)) {
            return HT_FAIL_IN(error, "item %zu", index);
        }
    }
    return true;
}

static bool read_items(char *record, const ht_json_field *field, const json_t *json,
                       ht_error *error) {
    const bool has_columns = field->kind == HT_JSON_COLUMNS;
    const size_t count =
        json_array_size(has_columns ? json_object_get(json, field->fields[0].key) : json);
    char *items = *(char **)(record + field->offset) = ht_allocate(count, field->item_bytes);
    *(size_t *)(record + field->length_offset) = count;
    if (!has_columns) {
        const ht_json_field item = {.kind = HT_JSON_STRUCT, .fields = field->fields};
        return read_list(items, count, field->item_bytes, field->fields ? &item : &bare_count, json,
                         error);
    }
    for (const ht_json_field *column = field->fields; column->key; column++) {
        if (!read_list(items, count, field->item_bytes, column, json_object_get(json, column->key),
                       error)) {
            return HT_FAIL_IN(error, "%s", column->key);
        }
    }
    return !json || json_is_object(json) || HT_FAIL(error, "it is not an object");
}

static bool is_printable(const json_t *json) {
    return json_is_string(json) && ht_text_is_printable(json_string_value(json));
}

static bool read_texts(ht_texts *texts, const json_t *json, ht_error *error) {
    for (size_t index = 0; is_printable(json_array_get(json, index)); index++) {
        ht_texts_add(texts, "%s", json_string_value(json_array_get(json, index)));
    }
    return !json || (json_is_array(json) && texts->count == json_array_size(json)) ||
           HT_FAIL(error, "it is not a list of printable texts");
}

static bool read_choice(unsigned *choice, const ht_json_field *field, const json_t *json,
                        ht_error *error) {
    for (unsigned index = 0; json_is_string(json) && index < field->name_count; index++) {
        if (ht_text_equal(json_string_value(json), field->names[index])) {
            *choice = index;
            return true;
        }
    }
    return HT_FAIL(error, "it is not a name that this heaptick knows");
}

static bool read_field(char *record, const ht_json_field *field, const json_t *json,
                       ht_error *error) {
    void *value = record + field->offset;
    switch (field->kind) {
    case HT_JSON_COUNT:
        *(uint64_t *)value = json_is_null(json) ? SIZE_MAX : (uint64_t)json_integer_value(json);
        return !json || (json_is_null(json) && field->is_optional) ||
               (json_is_integer(json) && json_integer_value(json) >= 0) ||
               HT_FAIL(error, "it is not a count");
    case HT_JSON_REAL:
        *(double *)value = json_is_null(json) ? NAN : json_number_value(json);
        return !json || json_is_null(json) ||
               (json_is_number(json) && json_number_value(json) >= 0 &&
                json_number_value(json) < MOST_REAL) ||
               HT_FAIL(error, "it is not a number in range");
    case HT_JSON_FLAG:
        *(bool *)value = json_is_true(json);
        return !json || json_is_boolean(json) || HT_FAIL(error, "it is not true or false");
    case HT_JSON_TEXT:
        *(char **)value = ht_duplicate(json_is_string(json) ? json_string_value(json) : "");
        return !json || is_printable(json) || HT_FAIL(error, "it is not printable text");
    case HT_JSON_TEXTS:
        return read_texts(value, json, error);
    case HT_JSON_CHOICE:
        return read_choice(value, field, json, error);
    case HT_JSON_STRUCT:
        return ht_json_to_struct(value, field->fields, json, error);
    default:
        return read_items(record, field, json, error);
    }
}

bool ht_json_to_struct(void *record, const ht_json_field *fields, const json_t *json,
                       ht_error *error) {
    if (json && !json_is_object(json)) {
        return HT_FAIL(error, "it is not an object");
    }
    for (const ht_json_field *field = fields; field->key; field++) {
        if (!read_field(record, field, json_object_get(json, field->key), error)) {
            return HT_FAIL_IN(error, "%s", field->key);
        }
    }
    return true;
}
