/* Tells heaptick which file each address of code belongs to. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct ht_address_range {
    uintptr_t start;
    uintptr_t end;
} ht_address_range;

static inline bool ht_range_holds(ht_address_range range, const void *address) {
    return (uintptr_t)address - range.start < range.end - range.start;
}

/* The module that holds the address, or an empty range. */
ht_address_range ht_module_range(uintptr_t address);

/* Puts an event for each module that is new since the last call. */
void ht_report_modules(void);

/* Keeps the addresses of a closed module from being used again. libunwind remembers the layout of
 * a frame by its address, and has no call that makes every thread forget. Each is told once. */
void ht_reserve_closed_modules(void (*tell)(uintptr_t start));
