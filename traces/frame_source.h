/* What tells where a program's frames end. */
#pragma once

/* The later wins where a program has several. */
typedef enum {
    HT_NO_FRAMES,
    HT_FROM_PRESENTS,
    HT_FROM_FUNCTION, /* the one that --tick-on names */
    HT_FROM_MARKS,
    HT_FRAME_SOURCE_COUNT
} ht_frame_source;

enum { HT_LEAST_FRAMES = 2, HT_FUNCTION_NAME_BYTES = 256 };
