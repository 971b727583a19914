/* Fits a function's name into the room that a chart or a table has for it. */
#pragma once

#include <stddef.h>

/* A printable text to free, of at most `columns` columns, which must be 4 or more. It gives up the
 * template arguments first, then the outer scopes, then a closing "(file:line)", and then its end.
 */
char *ht_shorten_name(const char *name, size_t columns);
