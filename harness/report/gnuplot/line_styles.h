/* Who gets which colour and dashes. Any two backends of a run differ, and the built-in ones look
 * the same in every run. */
#ifndef HT_LINE_STYLES_H
#define HT_LINE_STYLES_H

#include "harness/report/gnuplot/chart.h"
#include "harness/store/run.h"

extern const ht_pen ht_floor_pen;
extern const ht_pen ht_peak_floor_pen;
extern const ht_pen ht_limit_pen;

ht_pen ht_pen_for(const ht_run *run, const char *label);

uint32_t ht_paler(uint32_t colour);

#endif
