/* What a terminal can show. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

typedef enum { HT_PLAIN, HT_BOLD, HT_DIM, HT_RED, HT_GREEN, HT_YELLOW } ht_ansi_style;

/* Whether a line on this stream can be redrawn. */
bool ht_is_terminal(FILE *stream);

/* The escape code, or "" if the stream is no terminal or NO_COLOR is set. */
const char *ht_ansi_code(FILE *stream, ht_ansi_style kind);

/* The columns that UTF-8 text takes. */
size_t ht_terminal_width_of(const char *text);
