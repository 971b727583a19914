/* Takes the call stack of an allocation. Each distinct stack goes to heaptick once, or nearly. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Until the unwinder is loaded, a stack is its caller alone. */
void ht_stacks_start(void);
bool ht_stacks_load_unwinder(void);

/* Another thread may have held one of the unwinder's locks at the fork. */
void ht_stacks_restart_in_child(bool had_threads);

/* Returns the key that stands for the stack in events, or 0 if stacks are off. */
uint64_t ht_current_stack(void *caller);
