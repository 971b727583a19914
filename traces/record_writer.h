/* Writes records in the native format, and keeps their digest. The stream's errors are left for its
 * owner to find. */
#pragma once

#include "traces/format.h"

#include <stdio.h>

/* With no stream it does nothing. */
typedef struct ht_record_writer {
    FILE *stream;
    uint64_t digest;
} ht_record_writer;

void ht_write_header(ht_record_writer *writer, FILE *stream);
void ht_write_record(ht_record_writer *writer, ht_record_kind kind, uint64_t value, uint64_t extra);

/* The numbers come first. `texts` may be NULL, or else ends with NULL; one too long to fit is cut.
 */
void ht_write_payload(ht_record_writer *writer, ht_record_tag tag, const uint64_t *numbers,
                      size_t number_count, const char *const *texts);
