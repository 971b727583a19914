#include "base/formats/json.h"

#include "base/formats/encoding.h"
#include "base/memory.h"
#include "base/os/files.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

#define MOST_JSON_BYTES ((size_t)256 << 20)

const char *ht_json_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double ht_json_value(const json_t *value) {
    return json_is_number(value) ? json_number_value(value) : NAN;
}

double ht_json_number(const json_t *object, const char *key) {
    return ht_json_value(json_object_get(object, key));
}

json_t *ht_json_from_number(double value) {
    if (!isfinite(value)) {
        return json_null();
    }
    const bool is_whole = value == floor(value) && fabs(value) < 9e18;
    return is_whole ? json_integer((json_int_t)value) : json_real(value);
}

json_t *ht_json_from_text(const char *text) {
    if (!text) {
        return json_null();
    }
    char *valid = ht_duplicate(text);
    for (char *cursor = valid; *cursor; cursor += ht_utf8_length(cursor)) {
        if (!ht_utf8_length(cursor)) {
            *cursor = '?';
        }
    }
    json_t *json = json_string(valid);
    free(valid);
    return json;
}

void ht_json_set_number(json_t *object, const char *key, double value) {
    json_object_set_new(object, key, ht_json_from_number(value));
}

void ht_json_set_text(json_t *object, const char *key, const char *text) {
    json_object_set_new(object, key, ht_json_from_text(text));
}

json_t *ht_json_object_at(json_t *object, const char *key) {
    if (!json_is_object(json_object_get(object, key))) {
        json_object_set_new(object, key, json_object());
    }
    return json_object_get(object, key);
}

json_t *ht_json_array_at(json_t *object, const char *key) {
    if (!json_is_array(json_object_get(object, key))) {
        json_object_set_new(object, key, json_array());
    }
    return json_object_get(object, key);
}

json_t *ht_json_read(const char *path, ht_error *error) {
    size_t length = 0;
    char *bytes = ht_file_read(path, MOST_JSON_BYTES, &length, error);
    if (!bytes) {
        return NULL;
    }
    char *text = ht_text_from_bytes(bytes, length, error);
    free(bytes);
    if (!text) {
        ht_error_prefix(error, "%s", path);
        return NULL;
    }
    const size_t mark =
        ht_text_starts_with(text, HT_BYTE_ORDER_MARK) ? strlen(HT_BYTE_ORDER_MARK) : 0;
    json_error_t fault;
    json_t *json = json_loads(text + mark, JSON_REJECT_DUPLICATES, &fault);
    if (!json) {
        ht_error_set(error, "%s:%d: cut off or damaged: %s", path, fault.line, fault.text);
    }
    free(text);
    return json;
}

void ht_json_print(FILE *stream, const json_t *json) {
    json_dumpf(json, stream, JSON_INDENT(1) | JSON_REAL_PRECISION(12));
    fputc('\n', stream);
}

bool ht_json_write(const char *path, const json_t *json, ht_error *error) {
    ht_output output;
    if (!ht_output_open(&output, path, error)) {
        return false;
    }
    ht_json_print(output.stream, json);
    return ht_output_commit(&output, error);
}
