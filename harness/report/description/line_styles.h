/* Who gets which colour and dashes. Any two backends of a run differ, and the built-in ones look
 * the same in every run. */
#pragma once

#include "harness/run/run.h"

#include <stdint.h>

typedef struct ht_line_style {
    uint32_t colour;    /* 0xRRGGBB */
    const char *dashes; /* lengths on and off, as "8,4"; NULL is solid */
} ht_line_style;

extern const ht_line_style ht_floor_style;
extern const ht_line_style ht_peak_floor_style;
extern const ht_line_style ht_limit_style;
extern const ht_line_style ht_mark_style;
extern const ht_line_style ht_span_style;

ht_line_style ht_style_for(const ht_run *run, const char *label);

uint32_t ht_paler(uint32_t colour);
