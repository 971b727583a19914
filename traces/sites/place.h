/* A line of code, as reports and stored files name it. */
#pragma once

#include "traces/call_stacks.h"

typedef struct ht_place {
    char *function;  /* "game+0x1a2b" where it has no name */
    char *file;      /* its base name */
    uint64_t line;   /* or 0 */
    char *module;    /* its base name */
    uint64_t offset; /* of a return address in it, or 0 */
} ht_place;

/* It has its own copy of each text. */
ht_place ht_place_of(const ht_stack_frame *frame);
void ht_place_free(ht_place *place);

/* "draw_labels (hud.cc:40)", or as much of that as is known. Free it. */
char *ht_place_name(const ht_place *place);
