/* Sets gnuplot's SVG into a page. */
#ifndef HT_SVG_H
#define HT_SVG_H

#include <stdio.h>

/* Its ids get `number`, which no other picture in the page may have. */
void ht_svg_embed(FILE *stream, const char *svg, size_t number);

#endif
