/* A trace made ready for workers: checked, filtered, and written in the native format to a
 * nameless file that lasts as long as this process. A worker then needs no library and no malloc to
 * read it, and every pass sees the same bytes, whatever happens to the original. */
#pragma once

#include "traces/trace_builder.h"

/* Asking again for the same file and filter costs nothing. */
bool ht_replay_file_make(const char *path, ht_trace_filter filter, ht_replay_file *file,
                         ht_error *error);
