/* gnuplot's SVG as part of a page. */
#pragma once

#include "harness/report/gnuplot/script.h"

#include <stdio.h>

/* Writes the <svg> element without its caption, which the page sets in its own type. Its ids are
 * made unique by `number`, and each backend's groups get a data-backend attribute. */
void ht_svg_embed(FILE *stream, const char *svg, size_t number, const ht_svg_layout *layout);
