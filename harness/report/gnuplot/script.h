/* A chart as a gnuplot script and the data file that it reads. */
#pragma once

#include "harness/report/description/chart.h"

#include <stdio.h>

/* What a page needs to know of a drawn SVG. */
typedef struct ht_svg_layout {
    /* All that is plotted lies in groups <g id="gnuplot_plot_N">, with N from 1. Item N - 1 is the
     * label of the backend whose line, band, points, name or key entry that group holds, or "". */
    ht_texts plot_backends;
    size_t width; /* in pixels, as are the rest */
    size_t height;
    size_t caption_height; /* the title and the notes, at the top */
} ht_svg_layout;

/* The script reads NAME.dat, and draws NAME.svg and the like for each word of `formats`. An SVG
 * refers to no other file, but a raster in it is an <image> with a data: address.
 *
 * The caller frees the layout's list. */
ht_svg_layout ht_chart_write_script(const ht_chart *chart, const char *name, const char *formats,
                                    FILE *stream);
void ht_chart_write_data(const ht_chart *chart, FILE *stream);
