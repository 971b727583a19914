/* Names the code in call stacks, from the symbol tables and DWARF of files on this machine. */
#pragma once

#include "traces/call_stacks.h"

/* Gives each location that has no symbol its function, file and line, inlined frames included. A
 * location stays without one if nothing covers its address, or if its module's file is gone or has
 * another build id and no debug file has the right one. */
void ht_resolve_symbols(ht_call_stacks *stacks, ht_record_writer *writer);

/* The same for one module, or for all if it is 0. */
void ht_resolve_module(ht_call_stacks *stacks, ht_record_writer *writer, uint32_t module);
