/* How far a run has got, on standard error: a bar with the time left on a terminal, and plain lines
 * anywhere else. */
#pragma once

#include "base/text.h"

#include <stdint.h>

typedef struct ht_progress {
    size_t total_steps;
    size_t done_steps;
    uint64_t start_ns;
    uint64_t drawn_ns;
    uint64_t done_ns; /* when the last step ended */
    char stage[256];
    bool is_silent;
} ht_progress;

ht_progress ht_progress_start(size_t total_steps);

/* Names what happens next. Off a terminal, each stage is one line. */
void ht_progress_stage(ht_progress *progress, const char *format, ...) HT_PRINTF(2, 3);
void ht_progress_step(ht_progress *progress, size_t steps);

/* Takes an ht_progress, so that it can be a command's `on_wait`. */
void ht_progress_draw(void *progress);

/* Clears the bar. */
void ht_progress_end(const ht_progress *progress);
