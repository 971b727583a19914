/* What a run was measured on, and with. */
#pragma once

#include "base/memory.h"

#include <jansson.h>
#include <stdint.h>

typedef struct ht_build {
    const char *version;
    const char *commit; /* empty outside a git checkout */
    const char *flags;
} ht_build;

extern const ht_build ht_this_build;

/* A text that cannot be found out is empty. */
typedef struct ht_machine {
    char *cpu;
    size_t cores;
    uint64_t memory_bytes;
    char *architecture;
    char *system;
    char *kernel;
    char *libc;
    size_t page_bytes;
    char *transparent_huge_pages;
    char *governor;
    uint64_t clock_resolution_ns;
} ht_machine;

typedef struct ht_build_facts {
    char *version;
    char *commit;
    char *compiler;
    char *flags;
    bool optimised;
} ht_build_facts;

/* Both replace the texts that are there, which may be NULL. */
void ht_describe_machine(ht_machine *machine);
void ht_describe_build(ht_build_facts *build);

/* The steps in which the clock moves. */
uint64_t ht_clock_resolution_ns(void);

/* What /etc/malloc.conf gives every jemalloc, which reads the link's own text. */
typedef struct ht_system_conf {
    char text[1024];
} ht_system_conf;

ht_system_conf ht_read_system_conf(void);

/* Those that this process may run on. */
size_t ht_usable_cores(void);

/* What could still be allocated, container limits included. */
uint64_t ht_available_bytes(void);

/* Adds a line if the system would not give transparent huge pages to every program. */
void ht_note_huge_page_limits(ht_texts *notes);

/* Adds a line for each thing about this machine, build or environment that could spoil a
 * measurement, saying what to do about it. */
void ht_find_warnings(ht_texts *warnings);

/* How that warning starts which makes a run's times doubtful. Saved runs hold it, so it is fixed.
 */
#define HT_BUSY_WARNING "The machine is busy"
