/* Takes the call stack of an allocation. Each distinct stack goes to heaptick once, or nearly. */
#pragma once

#include "harness/program/inside/hooks/thunks.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Until the unwinder is loaded, a stack is its caller alone. */
void ht_stacks_start(void);

/* Another thread may have held one of the unwinder's locks at the fork. */
void ht_stacks_restart_in_child(bool had_threads);

/* Returns the key that stands for the stack in events, or 0 if stacks are off. */
uint64_t ht_current_stack(void *caller);

/* Tells heaptick of any module that is new, where the loader may be asked. */
void ht_stacks_report_modules(void);

/* Unless it is 0, it is the current stack: a script's, or HT_SAME_STACK. */
extern HT_THREAD_LOCAL uint64_t ht_script_stack;

typedef struct ht_script_frame {
    const char *file;
    const char *function; /* the key may do without it */
    unsigned line;
} ht_script_frame;

/* The innermost frame comes first. The key is 0 if stacks are off, and that counts as sent. */
uint64_t ht_script_stack_key(const ht_script_frame *frames, size_t count);
bool ht_is_stack_sent(uint64_t key);
void ht_put_script_stack(uint64_t key, const ht_script_frame *frames, size_t count, bool is_lua);
