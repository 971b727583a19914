/* The malloc that serves this process: which it is, what it holds, and how to make it let go. */
#pragma once

#include "../backend.h"

#include <stdbool.h>

/* For a library that itself defines `malloc`, in front of the real one. Call it first. */
void ht_heap_name_malloc(const void *real_malloc);

/* The path of the library that defines `malloc`, as the loader knows it. NULL if it cannot say. */
const char *ht_heap_library(void);

/* "glibc", "jemalloc", "mimalloc" or "tcmalloc", judged by what else that library defines; or
 * NULL for any other malloc. */
const char *ht_heap_family(void);

/* Such as "5.3.0"; empty for a malloc of no known family. */
void ht_heap_spell_version(char *text, size_t capacity);

/* Without them, its accounting is unknown. */
bool ht_heap_has_statistics(void);

/* Whether an allocation moves the family's own counter. It disturbs the heap a little. */
bool ht_heap_counts_allocations(void);

/* From here on, statistics leave out what the heap already holds. */
void ht_heap_mark_start(void);

/* Says that other threads allocate too. Returns whether the statistics still cover the whole heap:
 * mimalloc lists only the calling thread's pages, so from here on its figures are unknown. */
bool ht_heap_note_threads(void);

/* As `account_heap` in ht_backend. */
uint64_t ht_heap_account(ht_usage *usage);

/* Reads back a setting that is a number or a truth value, by the malloc's own name for it. Returns
 * false if the malloc does not tell. */
bool ht_heap_read_setting(const char *name, int64_t *value);

/* Frees a block of `size` bytes from `malloc`, as C++'s sized delete does. */
typedef void (*ht_sized_free)(void *block, size_t size, int flags);

/* NULL where the malloc gains nothing from the size, and after the call below. */
ht_sized_free ht_heap_sized_free(void);

/* For a replay: a trace does not say whether the program passed sizes. */
void ht_heap_forbid_sized_frees(void);

bool ht_heap_can_trim(void);
void ht_heap_trim(void);
