/* What the fuzz targets share. */
#ifndef HT_FUZZ_INPUT_H
#define HT_FUZZ_INPUT_H

#include "base/memory.h"
#include "base/text.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

#define MUST(condition) ((condition) ? (void)0 : abort())

/* To free. */
static inline char *text_of(const uint8_t *bytes, size_t length) {
    return ht_format("%.*s", (int)length, (const char *)bytes);
}

/* The path of a file that holds the bytes, until the next call. */
static inline ht_str96 file_of(const void *bytes, size_t length) {
    static int file;
    file = file ? file : memfd_create("input", 0);
    MUST(ftruncate(file, 0) == 0 && pwrite(file, bytes, length, 0) == (ssize_t)length);
    return ht_str96_format("/proc/self/fd/%d", file);
}

/* Whatever the input, a refusal is one line of plain text. */
static inline void must_explain(const ht_error *error) {
    MUST(*error->text && ht_text_is_printable(error->text));
}

#endif
