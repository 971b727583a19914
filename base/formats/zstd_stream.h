#pragma once

#include <stdio.h>

/* A stream that compresses into `target`. Flushing it makes all that was written so far readable
 * there, and closing it ends the zstd frame but leaves `target` open. Errors show on `target`. */
FILE *ht_zstd_stream_open(FILE *target);
