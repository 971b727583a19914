/* Passes of a user's own program, under the monitor. */
#pragma once

#include "harness/measure/executors/executor.h"

extern const ht_executor ht_program_executor;
