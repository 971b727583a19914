/* Opens a module's ELF file, and the separate file that may hold its debug information. It looks
 * only on this machine. */
#pragma once

#include "traces/call_stacks.h"

#include <libelf.h>

/* Either is NULL unless it is there and has the module's build id. Where the module has none, its
 * own file is taken on trust. */
typedef struct ht_debug_files {
    Elf *own;
    Elf *separate;
} ht_debug_files;

ht_debug_files ht_debug_files_open(const ht_module *module);
void ht_debug_files_close(ht_debug_files *files);

/* The address that the module's file gives to its first byte. It is 0 in a shared library, in a
 * position-independent program, and if the file cannot be read. */
uint64_t ht_module_first_address(const ht_module *module);

/* In hexadecimal, to free. It is empty if the file has none. */
char *ht_build_id_of_file(const char *path);
