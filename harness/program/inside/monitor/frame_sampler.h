/* What is read at the end of each of a program's ticks. One thread at a time may call these. */
#pragma once

#include "harness/program/protocol/monitor_job.h"

/* Ends the current tick and starts the next. The heap is left alone as the program exits, because
 * that may be from a signal handler that interrupted malloc. */
void ht_sample_frame(ht_monitor_job *job, bool is_exiting);
