/* Tables, sentences and data as HTML. Users' text stays text in all of them. */
#pragma once

#include "base/formats/json.h"
#include "base/formats/text_table.h"

#include <jansson.h>

/* Writes a metric's name in words. */
void ht_put_html_sentence(FILE *stream, const char *text);

/* A row of a table of backends names its own, and a column of ticks is marked for the script. */
void ht_put_html_table(FILE *stream, const ht_text_table *table);

/* A script element that holds data and is never run. */
void ht_put_html_data(FILE *stream, const json_t *data);
