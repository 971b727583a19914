/* Forgiving reads of a JSON tree, and the project's rules for writing one. */
#pragma once

#include "base/memory.h"

#include <jansson.h>

/* These take any `object`, NULL included. What is missing or null reads as "" or NaN. */
const char *ht_json_text(const json_t *object, const char *key);
double ht_json_number(const json_t *object, const char *key);
double ht_json_value(const json_t *value);

/* NaN becomes null, and a whole number an integer. */
json_t *ht_json_from_number(double value);

/* NULL becomes null, and bytes that are not UTF-8 become question marks. */
json_t *ht_json_from_text(const char *text);

void ht_json_set_number(json_t *object, const char *key, double value);
void ht_json_set_text(json_t *object, const char *key, const char *text);

/* The object or array under `key`, added if it is missing. */
json_t *ht_json_object_at(json_t *object, const char *key);
json_t *ht_json_array_at(json_t *object, const char *key);

/* Returns NULL on failure. */
json_t *ht_json_read(const char *path, ht_error *error);
bool ht_json_write(const char *path, const json_t *json, ht_error *error);
void ht_json_print(FILE *stream, const json_t *json);
