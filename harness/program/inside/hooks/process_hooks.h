/* Keeps the log of processes from inside each of them. */
#pragma once

#include "harness/program/protocol/process_log.h"

/* Adds this process to the log, and hooks for the programs that it starts. `on_end` runs when it
 * exits, and `on_fork` in each child that it forks. Either may be NULL. */
void ht_add_process_hooks(ht_process_log *log, void (*on_fork)(void), void (*on_end)(void));

/* NULL if the log is full. */
ht_process_entry *ht_own_process(void);

/* The supervisor tells a hang by this. */
void ht_count_own_frame(ht_frame_source source);
