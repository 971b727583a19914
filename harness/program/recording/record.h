/* Runs a command with the recorder preloaded, and writes its trace as it goes. The program keeps
 * the terminal, its signals and its standard streams, and outlives heaptick if need be. */
#pragma once

#include "harness/program/recording/recording.h"

/* Fills in the second part of `recording`, even if it fails. Free it then too. */
bool ht_record_program(ht_recording *recording, ht_error *error);
