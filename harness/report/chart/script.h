/* A chart as a gnuplot script and the data file that it reads. */
#ifndef HT_SCRIPT_H
#define HT_SCRIPT_H

#include "harness/report/chart/chart.h"

#include <stdio.h>

/* The script reads NAME.dat, and draws NAME.svg and the like for each word of `formats`. */
void ht_chart_write_script(const ht_chart *chart, const char *name, const char *formats,
                           FILE *stream);
void ht_chart_write_data(const ht_chart *chart, FILE *stream);

#endif
