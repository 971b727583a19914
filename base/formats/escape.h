/* Writes users' text so that it stays text. */
#pragma once

#include <stdio.h>

/* On one line, with no control characters. */
void ht_put_plain(FILE *stream, const char *text);

/* For HTML and XML, between tags or in a quoted attribute. */
void ht_put_xml(FILE *stream, const char *text);

/* On one line, in a paragraph, heading or table cell. */
void ht_put_markdown(FILE *stream, const char *text);

/* One cell. What a spreadsheet would take for a formula gets a leading apostrophe. */
void ht_put_csv(FILE *stream, const char *text);

/* One word of a command that a person may paste into a shell. */
void ht_put_shell_word(FILE *stream, const char *text);
