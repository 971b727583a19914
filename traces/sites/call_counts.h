/* From how many places each function of a module is called. Where the code has no names, that is
 * what tells a string or a container from the game's own logic. */
#pragma once

#include <libelf.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ht_call_counts {
    size_t function_count;
    uint64_t *starts; /* in order */
    uint32_t *calls;
} ht_call_counts;

/* The functions are those in the index of the unwind tables, and the calls are x86-64's direct
 * ones. It is empty for any other module, and for NULL. */
ht_call_counts ht_count_calls(Elf *elf);
void ht_call_counts_free(ht_call_counts *counts);

uint32_t ht_calls_to_function_at(const ht_call_counts *counts, uint64_t address);
