/* Reads a working copy's records and writes another, in which earlier bytes can still be changed.
 * Its memory is fixed. */
#pragma once

#include "traces/format.h"

typedef struct ht_copy_rewriter {
    int source;
    int target;
    int cause; /* the errno of the first failure, or 0 */
    uint64_t read_bytes;
    size_t start;
    size_t end;
    size_t record_bytes; /* of the latest record, which ends at `start` */
    uint64_t flushed_bytes;
    size_t held_bytes;
    unsigned char input[64 * 1024];
    unsigned char output[1024 * 1024];
} ht_copy_rewriter;

/* Goes to the first record. */
void ht_rewriter_rewind(ht_copy_rewriter *rewriter);

/* Returns false at the end record, or after a failure. */
bool ht_rewriter_next(ht_copy_rewriter *rewriter, ht_record *record);

/* Copies the record that was read last. */
void ht_rewriter_keep(ht_copy_rewriter *rewriter);

/* Returns the offset at which the bytes lie. */
uint64_t ht_rewriter_add(ht_copy_rewriter *rewriter, const void *bytes, size_t count);

/* The bytes lie within those of one earlier addition. */
void ht_rewriter_change(ht_copy_rewriter *rewriter, uint64_t offset, const void *bytes,
                        size_t count);
void ht_rewriter_flush(ht_copy_rewriter *rewriter);
