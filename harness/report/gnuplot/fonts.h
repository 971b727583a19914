/* gnuplot's PNG and PDF draw a letter that no font has as a box larger than the whole chart. */
#pragma once

/* A copy of valid UTF-8 text, to free, with U+FFFD for each letter that no installed font has. */
char *ht_fonts_replace_missing(const char *text);
