/* heaptick-trial.so is the monitor with these two functions, and with what lies behind them. In
 * heaptick-monitor.so they are NULL. */
#pragma once

#include "harness/program/protocol/monitor_job.h"

#define HT_IF_LINKED __attribute__((weak, visibility("hidden")))

/* In every process of the command, before the hooks are installed. */
HT_IF_LINKED void ht_trial_prepare(void);

/* In the subject, by one thread at a time. */
HT_IF_LINKED void ht_trial_start_tick(ht_monitor_job *job);
