/* A trace file's bytes or lines, unpacked if it is gzip or zstd, and decoded. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define HT_TRACE_MOST_BYTES ((uint64_t)32 << 30)

/* The fuzzers use a shorter one, to reach the buffer's edges. */
#ifndef HT_TRACE_LONGEST_LINE
#define HT_TRACE_LONGEST_LINE ((size_t)1 << 20)
#endif

typedef struct ht_input_file {
    char *bytes; /* unread from `start` to `end`, where a NUL follows */
    size_t start;
    size_t end;
    bool is_drained; /* nothing follows `end` */
    bool is_cut;     /* the compressed stream, or a log's last line, stops part way */
    bool is_packed;
    bool has_failed;
    int64_t modified_at; /* in seconds since 1970 */
    uint64_t line;       /* the number of the last line that was read */
    struct ht_unpacker *unpacker;
} ht_input_file;

/* Reads the first bytes. Close the source even if this fails. */
bool ht_input_open(ht_input_file *source, const char *path, ht_error *error);
void ht_input_close(ht_input_file *source);

/* Keeps the unread bytes, and reads on to at least HT_TRACE_LONGEST_LINE of them or the end. */
bool ht_input_fill(ht_input_file *source, ht_error *error);

typedef struct ht_line {
    char *text; /* ends with a NUL, and may be changed */
    size_t length;
    bool is_ended; /* false for a last line without a line break */
} ht_line;

/* Skips empty lines. Returns false at the end, or with `has_failed`. */
bool ht_input_line(ht_input_file *source, ht_line *line, ht_error *error);

/* For a program's own log: hands over each whole line that is not blank, trimmed. */
typedef bool (*ht_line_taker)(void *reader, char *line, ht_error *error);
bool ht_input_each_line(ht_input_file *source, ht_line_taker take, void *reader, ht_error *error);
