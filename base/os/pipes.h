/* Lets a pipe, such as <(zcat game.csv.gz), be read more than once, from a nameless copy in TMPDIR
 * that lasts as long as this process. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <stdio.h>

bool ht_is_pipe(const char *path);

/* Copies on until the pipe ends, or the copy is longer than `most_bytes`. It does nothing for any
 * other kind of file. */
bool ht_pipe_keep(const char *path, uint64_t most_bytes, ht_error *error);

/* As fopen for reading, but a pipe that was kept gives its copy. */
FILE *ht_open_input(const char *path);
