#include "base/formats/json_struct.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(size_t) == sizeof(uint64_t), "one kind of field serves both");

#define MOST_REAL 1e19

static const ht_json_field bare_count = {.kind = HT_JSON_COUNT};

static char *items_of(const char *record, const ht_json_field *field, size_t *count) {
    *count = *(const size_t *)(record + field->length_offset);
    return *(char *const *)(record + field->offset);
}

static bool is_list(const ht_json_field *field) {
    return field->kind >= HT_JSON_COUNTS && field->kind <= HT_JSON_COLUMNS;
}

/* ---- Writing ---- */

static json_t *write_field(const char *record, const ht_json_field *field);
static json_t *write_struct(const void *record, const ht_json_field *fields, bool is_brief);

json_t *ht_json_from_pair(const ht_pair *pair) {
    return pair->text ? ht_json_from_text(pair->text) : ht_json_from_number(pair->number);
}

static json_t *write_pairs(const ht_pairs *pairs) {
    json_t *object = json_object();
    for (size_t index = 0; index < pairs->count; index++) {
        json_object_set_new(object, pairs->items[index].key,
                            ht_json_from_pair(&pairs->items[index]));
    }
    return object;
}

static json_t *write_list(const char *items, size_t count, size_t item_bytes,
                          const ht_json_field *field) {
    json_t *list = json_array();
    for (size_t index = 0; index < count; index++) {
        json_array_append_new(list, write_field(items + index * item_bytes, field));
    }
    return list;
}

static json_t *write_items(const char *record, const ht_json_field *field) {
    size_t count = 0;
    const char *items = items_of(record, field, &count);
    if (field->kind != HT_JSON_COLUMNS) {
        const ht_json_field item = {
            .kind = HT_JSON_STRUCT, .fields = field->fields, .is_brief = field->is_brief};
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
    case HT_JSON_PAIRS:
        return write_pairs(value);
    case HT_JSON_STRUCT:
        return write_struct(value, field->fields, field->is_brief);
    case HT_JSON_CODED:
        return field->codec->write(value);
    case HT_JSON_REST:
        return json_loads(*(char *const *)value, 0, NULL);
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

static bool is_blank(const char *record, const ht_json_field *field) {
    const void *value = record + field->offset;
    if (field->kind == HT_JSON_COUNT || field->kind == HT_JSON_REAL) {
        return field->kind == HT_JSON_REAL
                   ? isnan(*(const double *)value)
                   : *(const uint64_t *)value == (field->is_optional ? SIZE_MAX : 0);
    }
    if (field->kind == HT_JSON_STRUCT) {
        const ht_json_field *inner = field->fields;
        while (inner->key && is_blank(value, inner)) {
            inner++;
        }
        return !inner->key;
    }
    if (is_list(field)) {
        return !*(const size_t *)(record + field->length_offset);
    }
    json_t *json = write_field(record, field);
    const bool is_so = !json || json_is_null(json) ||
                       (json_is_object(json) ? !json_object_size(json) : is_empty(json));
    json_decref(json);
    return is_so;
}

static json_t *write_struct(const void *record, const ht_json_field *fields, bool is_brief) {
    json_t *object = json_object();
    for (const ht_json_field *field = fields; field->key; field++) {
        const bool is_nothing =
            (field->presence == HT_JSON_OR_NULL || field->presence == HT_JSON_IF_SET) &&
            is_blank(record, field);
        json_t *value = is_nothing ? json_null() : write_field(record, field);
        if (field->kind == HT_JSON_REST) {
            json_object_update_missing(object, value);
        } else if (!(is_nothing && field->presence == HT_JSON_IF_SET) &&
                   !(is_brief && is_empty(value))) {
            json_object_set(object, field->key, value);
        }
        json_decref(value);
    }
    return object;
}

json_t *ht_json_from_struct(const void *record, const ht_json_field *fields) {
    return write_struct(record, fields, false);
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

static bool is_text(const json_t *json, const ht_json_field *field) {
    return json_is_string(json) && (field->is_raw || ht_text_is_printable(json_string_value(json)));
}

static bool read_texts(ht_texts *texts, const ht_json_field *field, const json_t *json,
                       ht_error *error) {
    for (size_t index = 0; is_text(json_array_get(json, index), field); index++) {
        ht_texts_add(texts, "%s", json_string_value(json_array_get(json, index)));
    }
    return !json || (json_is_array(json) && texts->count == json_array_size(json)) ||
           HT_FAIL(error, "it is not a list of printable texts");
}

bool ht_json_add_pair(ht_pairs *pairs, const char *key, const json_t *value, ht_error *error) {
    const char *flag = json_is_true(value) ? "yes" : json_is_false(value) ? "no" : NULL;
    ht_pairs_add(pairs, key, flag ? flag : json_string_value(value), ht_json_value(value));
    return (!json_is_array(value) && !json_is_object(value)) ||
           HT_FAIL(error, "a value is neither a text nor a number");
}

static bool read_pairs(ht_pairs *pairs, const json_t *json, ht_error *error) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)json, key, value) {
        if (!ht_json_add_pair(pairs, key, value, error)) {
            return false;
        }
    }
    return !json || json_is_object(json) || HT_FAIL(error, "it is not an object");
}

static bool read_choice(unsigned *choice, const ht_json_field *field, const json_t *json,
                        ht_error *error) {
    for (unsigned index = 0; json_is_string(json) && index < field->name_count; index++) {
        if (ht_text_equal(json_string_value(json), field->names[index])) {
            *choice = index;
            return true;
        }
    }
    return !json || HT_FAIL(error, "it is not a name that this heaptick knows");
}

static bool read_field(char *record, const ht_json_field *field, const json_t *json,
                       ht_error *error) {
    void *value = record + field->offset;
    const bool is_unset = json_is_null(json) || (!json && field->presence != HT_JSON_AS_IS);
    json = is_unset && field->presence != HT_JSON_AS_IS ? NULL : json;
    switch (field->kind) {
    case HT_JSON_COUNT:
        *(uint64_t *)value =
            is_unset && field->is_optional ? SIZE_MAX : (uint64_t)json_integer_value(json);
        return !json || (is_unset && field->is_optional) ||
               (json_is_integer(json) && json_integer_value(json) >= 0) ||
               HT_FAIL(error, "it is not a count");
    case HT_JSON_REAL:
        *(double *)value = is_unset ? NAN : json_number_value(json);
        return !json || is_unset ||
               (json_is_number(json) && (field->is_signed || json_number_value(json) >= 0) &&
                fabs(json_number_value(json)) < MOST_REAL) ||
               HT_FAIL(error, "it is not a number in range");
    case HT_JSON_FLAG:
        *(bool *)value = json_is_true(json);
        return !json || json_is_boolean(json) || HT_FAIL(error, "it is not true or false");
    case HT_JSON_TEXT:
        *(char **)value = ht_duplicate(json_is_string(json) ? json_string_value(json) : "");
        return !json || is_text(json, field) || HT_FAIL(error, "it is not printable text");
    case HT_JSON_TEXTS:
        return read_texts(value, field, json, error);
    case HT_JSON_PAIRS:
        return read_pairs(value, json, error);
    case HT_JSON_CHOICE:
        return read_choice(value, field, json, error);
    case HT_JSON_STRUCT:
        return ht_json_to_struct(value, field->fields, json, error);
    case HT_JSON_CODED:
        return field->codec->read(value, json, error);
    default:
        return read_items(record, field, json, error);
    }
}

static char *rest_of(const json_t *json, const ht_json_field *fields) {
    json_t *rest = json_copy((json_t *)json);
    for (const ht_json_field *field = fields; field->key; field++) {
        json_object_del(rest, field->key);
    }
    char *text = json_object_size(rest) ? json_dumps(rest, JSON_COMPACT) : NULL;
    json_decref(rest);
    return text ? text : ht_duplicate("");
}

static bool has_needed(const json_t *value) {
    const char *text = json_string_value(value);
    return text ? *text && ht_text_is_printable(text) : value && !json_is_null(value);
}

bool ht_json_to_struct(void *record, const ht_json_field *fields, const json_t *json,
                       ht_error *error) {
    if (json && !json_is_object(json)) {
        return HT_FAIL(error, "it is not an object");
    }
    for (const ht_json_field *field = fields; field->key; field++) {
        const json_t *value = json_object_get(json, field->key);
        if (field->kind == HT_JSON_REST) {
            *(char **)((char *)record + field->offset) = rest_of(json, fields);
        } else if (!read_field(record, field, value, error)) {
            return field->kind == HT_JSON_CODED ? false : HT_FAIL_IN(error, "%s", field->key);
        } else if (json && field->presence == HT_JSON_NEEDED && !has_needed(value)) {
            return HT_FAIL(error, "\"%s\" is missing%s", field->key,
                           field->kind == HT_JSON_TEXT ? " or is not plain text" : "");
        }
    }
    return true;
}

/* ---- Without JSON ---- */

bool ht_struct_write(const void *record, const ht_json_field *fields, const char *path,
                     ht_error *error) {
    json_t *json = ht_json_from_struct(record, fields);
    const bool is_written = ht_json_write(path, json, error);
    json_decref(json);
    return is_written;
}

bool ht_struct_read(void *record, const ht_json_field *fields, const char *path, ht_error *error) {
    json_t *json = ht_json_read(path, error);
    const bool is_read = json && ht_json_to_struct(record, fields, json, error);
    json_decref(json);
    return is_read;
}

void ht_struct_blank(void *record, const ht_json_field *fields) {
    ht_error impossible;
    ht_json_to_struct(record, fields, NULL, &impossible);
}

void ht_struct_copy(void *record, const void *original, const ht_json_field *fields) {
    json_t *json = ht_json_from_struct(original, fields);
    ht_error error;
    if (!ht_json_to_struct(record, fields, json, &error)) {
        abort(); /* a table cannot read what it wrote */
    }
    json_decref(json);
}

static void free_field(char *record, const ht_json_field *field) {
    void *value = record + field->offset;
    if (is_list(field)) {
        size_t count = 0;
        char *items = items_of(record, field, &count);
        for (size_t index = 0; field->fields && index < count; index++) {
            ht_struct_free(items + index * field->item_bytes, field->fields);
        }
        free(items);
    } else if (field->kind == HT_JSON_TEXT || field->kind == HT_JSON_REST) {
        free(*(char **)value);
    } else if (field->kind == HT_JSON_TEXTS) {
        ht_texts_free(value);
    } else if (field->kind == HT_JSON_PAIRS) {
        ht_pairs_free(value);
    } else if (field->kind == HT_JSON_STRUCT) {
        ht_struct_free(value, field->fields);
    } else if (field->kind == HT_JSON_CODED && field->codec->free) {
        field->codec->free(value);
    }
}

void ht_struct_free(void *record, const ht_json_field *fields) {
    for (const ht_json_field *field = fields; field->key; field++) {
        free_field(record, field);
    }
}
