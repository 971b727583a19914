/* A malloc ignores a setting that it does not know, mostly without a word. So each is asked, in
 * its own way, what it made of them. */
#pragma once

#include "base/memory.h"
#include "harness/worker/protocol/heap_choice.h"

/* Fails on a setting that is unknown or has a bad value, and adds a sentence for each that has no
 * effect. `library_path` is the malloc's file. */
bool ht_conf_check(const ht_heap_choice *heap, const char *library_path, ht_texts *notes,
                   ht_error *error);
