/* The mallocs' option `conf`: their own settings, in any of their own spellings. A setting is
 * NAME=VALUE or NAME:VALUE, and a comma, semicolon, plus sign, colon or space parts two. */
#pragma once

#include "base/error.h"
#include "harness/worker/protocol/heap_choice.h"

/* The length of the name, if the text starts with a setting, and otherwise 0. */
size_t ht_conf_name_length(const char *text);

/* The length of the quoted text at the start, with its quotes, or 0 if there is none. */
size_t ht_conf_quoted_length(const char *text);

/* Adds the settings to a choice whose family is known, or is empty for an unknown malloc. */
bool ht_conf_parse(ht_heap_choice *heap, const char *text, ht_error *error);

/* These take the malloc's own name for a setting. The value is NULL if it is not set. */
bool ht_conf_add(ht_heap_choice *heap, const char *name, const char *value, ht_error *error);
const char *ht_conf_value(const ht_heap_choice *heap, const char *name);

/* Whether both have the same settings, in any order. */
bool ht_conf_equal(const ht_heap_choice *left, const ht_heap_choice *right);
