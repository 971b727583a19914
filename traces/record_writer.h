/* Writes records in the native format, and keeps their digest. The stream's errors are left for its
 * owner to find. */
#pragma once

#include "traces/birth_order.h"
#include "traces/format.h"

#include <stdio.h>

/* With no stream it does nothing. */
typedef struct ht_record_writer {
    FILE *stream;
    uint64_t digest;       /* by slots, so that it is the same in either format */
    bool names_by_birth;   /* yours to set before the header, for format 3 */
    ht_birth_order births; /* yours to keep and to free, in that format */
} ht_record_writer;

void ht_write_header(ht_record_writer *writer, FILE *stream);
void ht_write_record(ht_record_writer *writer, ht_record_kind kind, uint64_t value, uint64_t extra);

/* The numbers come first. `texts` may be NULL, or else ends with NULL; one too long to fit is cut.
 */
void ht_write_payload(ht_record_writer *writer, ht_record_tag tag, const uint64_t *numbers,
                      size_t number_count, const char *const *texts);
