/* Text in a gnuplot script. */
#pragma once

#include "base/memory.h"

#include <stdio.h>

/* In pixels. Letters' widths are generous means for the fonts in style.gp. */
enum { HT_TEXT_LETTER = 9 };
static const unsigned short HT_NOTE_LETTER = 7;
static const unsigned short HT_NOTE_ROW = 18;

/* Writes an expression whose value is `text`, and which runs nothing. */
void ht_put_gnuplot_text(FILE *stream, const char *text);

/* `columns` is at least 1. Letters outside ASCII count double, as many are. */
void ht_wrap(ht_texts *lines, const char *text, size_t columns);
