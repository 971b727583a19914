/* The environment variables that give any program a chosen malloc and its tuning. */
#pragma once

#include "base/memory.h"
#include "harness/worker/protocol/heap_choice.h"

/* Adds each variable as NAME=VALUE; values are the user's text. Returns a descriptor that the
 * program must inherit and the caller must close, or else 0 or less. */
int ht_environment_add_heap(ht_texts *environment, const ht_heap_choice *heap);

/* The same without the library. */
void ht_environment_add_tuning(ht_texts *environment, const ht_heap_choice *heap);

/* `variable` is NAME=VALUE. */
bool ht_tunes_malloc(const char *variable);
