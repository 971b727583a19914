/* Steps for a program that holds pointers. Each goes to its object's store: the backend under test,
 * or a route's. */
#pragma once

#include "workloads/replay/replay_step.h"

void ht_stores_open(ht_replay_player *player);

/* Plays any step. Returns false without room; else `*handle` is the object's from here on. */
bool ht_store_play(ht_replay_player *player, ht_replay_thread *thread, const ht_replay_step *step,
                   ht_handle *handle);

/* Plays the plain births and deaths of a scenario with routes. Returns the first step that is not
 * one, or that found no room. */
ht_replay_step *ht_stores_play_plain(const ht_replay_player *player, const ht_replay_thread *thread,
                                     ht_replay_step *step, const ht_replay_step *end);

/* Resets the frame arenas. No thread may be playing. */
void ht_stores_end_frame(void *context);
