/* A function's name as its author would say it: "Pool<int>::take", without parameters or a return
 * type. Each text that is returned is to be freed. */
#pragma once

#include <stdbool.h>

/* From a name in a symbol table, which may be mangled. */
char *ht_name_from_symbol(const char *symbol);

/* From what a demangler gives. */
char *ht_name_from_signature(const char *signature);

/* From another tool's file, which may hold either. */
char *ht_name_from_either(const char *text);

/* Whether it is a symbol of C++ or Rust. It may be NULL. */
bool ht_is_mangled(const char *name);

/* "Pool::take" */
char *ht_name_without_template_arguments(const char *name);

/* Whether `pattern`, as it stands or with the shell's wildcards, matches the name or what follows
 * any `separator` in it. */
bool ht_matches_a_tail(const char *pattern, const char *name, const char *separator);
