/* Says what a recording lacks, and why. */
#pragma once

#include "harness/program/recording/process_set.h"

/* Adds a note for each program that escaped the recorder, and returns how many they are. */
size_t ht_list_lost_programs(const ht_process_set *set, const ht_ring *ring, ht_texts *notes);

/* Whether a program that was lost may have been the one to record. */
bool ht_may_have_lost_subject(const ht_recorded_process *kept);

/* Notes the runner-up among the processes, and whatever the kept one's trace leaves out. */
void ht_list_omissions(const ht_process_set *set, const ht_recorded_process *kept,
                       const ht_ring *ring, ht_texts *notes);
