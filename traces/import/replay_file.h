/* A trace made ready for workers: checked, filtered, and written in the native format to a
 * nameless file that lasts as long as this process. A worker then needs no library and no malloc to
 * read it, and every pass sees the same bytes, whatever happens to the original. */
#pragma once

#include "traces/sites/sites.h"
#include "traces/trace_builder.h"

/* Asking again for the same file and filter costs nothing. */
bool ht_replay_file_make(const char *path, ht_trace_filter filter, bool has_stacks,
                         ht_replay_file *file, ht_error *error);

/* The sites of a copy that was made with stacks. They last as long as this process, and the same
 * wrappers give the same pointer. */
const ht_sites *ht_replay_file_sites(const ht_replay_file *file, const ht_texts *wrappers);
