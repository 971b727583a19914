/* What a group has measured so far, kept in the run folder until run.json holds it. */
#pragma once

#include "harness/measure/round_group.h"

/* Call it only between timing rounds: half a round compares nothing. */
bool ht_checkpoint_save(ht_round_group *group, ht_error *error);

/* The same, unless that would take a noticeable share of a model's or a replay's time. */
bool ht_checkpoint_save_if_due(ht_round_group *group, ht_error *error);

/* Leaves the group as it is if it has no checkpoint, or one that is damaged or was taken with
 * another build of the program or of a plug-in. */
void ht_checkpoint_restore(ht_round_group *group);

void ht_checkpoints_remove(const ht_run *run);
