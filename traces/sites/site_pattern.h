/* How a scenario names sites: "draw_labels", "hud.cc:40", "draw_*" or "draw_labels at hud.cc:40".
 *
 * A function may leave out its outer scopes and template arguments, and a file its folders and
 * line. Both take the shell's wildcards. "\xNN" stands for that byte, and is never a wildcard. */
#pragma once

#include "traces/sites/sites.h"

/* The pattern that names this site alone, fit to be an INI value as it is. Free it. */
char *ht_site_spell(const ht_stack_frame *frame);

/* Sets `is_chosen`, by stack, for those of the sites that the pattern names. It may also name the
 * inferred wrapper that is innermost in them. A site's whole name, or its whole function, shuts out
 * looser matches. A pattern that names none may be a list with commas. */
bool ht_sites_choose(const ht_sites *sites, const char *pattern, bool *is_chosen, ht_error *error);
