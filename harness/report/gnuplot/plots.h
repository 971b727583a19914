/* The plot command of a chart's script. */
#pragma once

#include "harness/report/description/chart.h"

#include <stdio.h>

/* Returns the backend of each of the command's plots, or "", in a list to free. */
ht_texts ht_put_plots(FILE *stream, const ht_chart *chart);
