/* Sets gnuplot's SVG into a page. */
#pragma once

#include "base/memory.h"

#include <stdio.h>

/* Its ids get `number`, which no other picture in the page may have. Each plot gets its entry of
 * `plot_backends` as a data-backend attribute. */
void ht_svg_embed(FILE *stream, const char *svg, size_t number, const ht_texts *plot_backends);
