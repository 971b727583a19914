/* What the words in a report's tables mean. The definitions are in terms.txt. */
#pragma once

#include "base/memory.h"

/* A text to free, or NULL. What follows " / " in the term is passed over. */
char *ht_definition_of(const char *term);
