/* Finds the ends of a program's frames: its presents, and the calls to one chosen function. */
#pragma once

#include "traces/frame_source.h"

#include <stdint.h>

/* Called after a present has returned, or before the chosen function runs. */
typedef void (*ht_frame_listener)(ht_frame_source source, const char *function);

/* `tick_function` is "" for none, and must last. */
void ht_add_frame_hooks(ht_frame_listener listener, const char *tick_function);

/* How long this thread has spent in presents and waiting for the GPU since it last asked. */
uint64_t ht_take_waited_ns(void);
