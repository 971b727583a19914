/* Draws a saved run: its charts, and the page that holds them. */
#ifndef HT_REPORT_H
#define HT_REPORT_H

#include "harness/store/run.h"

enum { HT_FORMAT_SVG = 1, HT_FORMAT_PNG = 2, HT_FORMAT_PDF = 4 };

typedef enum {
    HT_REPORT_WRITTEN,
    HT_REPORT_WITHOUT_CHARTS, /* gnuplot is not installed; the error says how to draw them later */
    HT_REPORT_BAD_RUN,        /* a file of the run is missing or damaged */
    HT_REPORT_FAILED          /* gnuplot failed, or a write did */
} ht_report_outcome;

/* Writes report.html, report.md and charts/ in the run's folder. */
ht_report_outcome ht_report_write(const ht_run *run, unsigned formats, ht_error *error);

#endif
