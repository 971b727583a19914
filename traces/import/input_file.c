#include "traces/import/input_file.h"

#include "base/formats/encoding.h"
#include "base/memory.h"
#include "base/os/pipes.h"
#include "base/quantity.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <zlib.h>
#include <zstd.h>

#define BUFFER_BYTES (2 * HT_TRACE_LONGEST_LINE)

enum { PACKED_BYTES = 64 * 1024, MOST_EMPTY_LINES = 10000000 };

typedef struct ht_unpacker {
    FILE *stream;
    bool is_gzip;
    z_stream gzip;
    ZSTD_DStream *zstd;
    bool is_in_frame;
    const char *encoding;
    uint64_t total_bytes;
    ZSTD_inBuffer input;
    ZSTD_outBuffer output; /* unpacked, and not yet decoded */
    unsigned char packed[PACKED_BYTES];
    char unpacked[HT_TRACE_LONGEST_LINE / 4];
} unpacker;

static bool fail_as_too_large(ht_error *error) {
    return HT_FAIL(error, "it holds more than the limit of %s, unpacked",
                   ht_quantity_spell(HT_OPTION_BYTES, HT_TRACE_MOST_BYTES).text);
}

static bool read_packed(unpacker *from, ht_error *error) {
    if (from->input.pos == from->input.size) {
        from->input =
            (ZSTD_inBuffer){from->packed, fread(from->packed, 1, PACKED_BYTES, from->stream), 0};
    }
    return !ferror(from->stream) || HT_FAIL(error, "%s", strerror(errno));
}

/* A file may hold several gzip entries or zstd frames, one after another. libarchive would do this
 * in one call, but it skips gzip's checksum, and drops the last good bytes of a file that is cut.
 */
static bool unpack_some(unpacker *from, ht_error *error) {
    ZSTD_outBuffer *output = &from->output;
    ZSTD_inBuffer *input = &from->input;
    if (from->zstd) {
        const size_t result = ZSTD_decompressStream(from->zstd, output, input);
        from->is_in_frame = result != 0;
        return !ZSTD_isError(result) ||
               HT_FAIL(error, "its zstd data cannot be read: %s", ZSTD_getErrorName(result));
    }
    if (!from->is_gzip) {
        const size_t length = MIN(input->size - input->pos, output->size - output->pos);
        memcpy(from->unpacked + output->pos, from->packed + input->pos, length);
        input->pos += length;
        output->pos += length;
        return true;
    }
    from->gzip.next_in = from->packed + input->pos;
    from->gzip.avail_in = (uInt)(input->size - input->pos);
    from->gzip.next_out = (Bytef *)output->dst + output->pos;
    from->gzip.avail_out = (uInt)(output->size - output->pos);
    const int result = inflate(&from->gzip, Z_NO_FLUSH);
    input->pos = input->size - from->gzip.avail_in;
    output->pos = output->size - from->gzip.avail_out;
    from->is_in_frame = result != Z_STREAM_END;
    return result == Z_OK || result == Z_BUF_ERROR ||
           (result == Z_STREAM_END && inflateReset(&from->gzip) == Z_OK) ||
           HT_FAIL(error, "its gzip data cannot be read: %s",
                   from->gzip.msg ? from->gzip.msg : zError(result));
}

/* Fills the output, unless the file ends first. */
static bool unpack(ht_input_file *source, ht_error *error) {
    unpacker *from = source->unpacker;
    const ZSTD_outBuffer *output = &from->output;
    while (output->pos < output->size && !source->is_drained) {
        const size_t before = output->pos;
        if (!read_packed(from, error) ||
            ((from->input.size || from->is_in_frame) && !unpack_some(from, error))) {
            return false;
        }
        source->is_drained = from->input.size == 0 && output->pos == before;
        source->is_cut = source->is_drained && from->is_in_frame;
        from->total_bytes += output->pos - before;
    }
    return from->total_bytes <= HT_TRACE_MOST_BYTES || fail_as_too_large(error);
}

static bool decode(ht_input_file *source, ht_error *error) {
    unpacker *from = source->unpacker;
    const char *rest = from->unpacked;
    char *text = source->bytes + source->end;
    const bool is_valid = ht_decode(from->encoding, &rest, &from->output.pos, &text);
    memmove(from->unpacked, rest, from->output.pos);
    source->end = (size_t)(text - source->bytes);
    return is_valid || HT_FAIL(error, HT_BROKEN_UTF16);
}

bool ht_input_fill(ht_input_file *source, ht_error *error) {
    memmove(source->bytes, source->bytes + source->start, source->end - source->start);
    source->end -= source->start;
    source->start = 0;
    while (!source->has_failed && !source->is_drained && source->end <= HT_TRACE_LONGEST_LINE) {
        source->has_failed = !unpack(source, error) || !decode(source, error);
    }
    source->bytes[source->end] = '\0';
    return !source->has_failed;
}

static bool choose_unpacking(ht_input_file *source, ht_error *error) {
    unpacker *from = source->unpacker;
    struct stat status;
    if (fstat(fileno(from->stream), &status) == 0 &&
        (uint64_t)status.st_size > HT_TRACE_MOST_BYTES) {
        return fail_as_too_large(error);
    }
    if (memcmp(from->packed, "\x1F\x8B", 2) == 0) {
        enum { GZIP_HEADER = 16 };
        source->is_packed = true;
        from->is_gzip = inflateInit2(&from->gzip, GZIP_HEADER + MAX_WBITS) == Z_OK;
        return from->is_gzip || HT_FAIL(error, "there is no memory to unpack it");
    }
    const bool is_skippable = memcmp(from->packed + 1, "\x2A\x4D\x18", 3) == 0;
    if (is_skippable || memcmp(from->packed, "\x28\xB5\x2F\xFD", 4) == 0) {
        const unsigned long long bytes = ZSTD_getFrameContentSize(from->packed, from->input.size);
        source->is_packed = true;
        from->zstd = ZSTD_createDStream();
        return (from->zstd || HT_FAIL(error, "there is no memory to unpack it")) &&
               (bytes <= HT_TRACE_MOST_BYTES || bytes >= ZSTD_CONTENTSIZE_ERROR ||
                fail_as_too_large(error));
    }
    return true;
}

bool ht_input_open(ht_input_file *source, const char *path, ht_error *error) {
    unpacker *from = ht_allocate(1, sizeof *from);
    *source = (ht_input_file){.bytes = ht_reallocate(NULL, BUFFER_BYTES + 1, 1), .unpacker = from};
    from->output = (ZSTD_outBuffer){from->unpacked, sizeof from->unpacked, 0};
    from->stream = ht_open_input(path);
    if (!from->stream) {
        return HT_FAIL(error, "%s", strerror(errno));
    }
    if (!read_packed(from, error) || !choose_unpacking(source, error) || !unpack(source, error)) {
        return false;
    }
    from->encoding = ht_encoding_of(from->unpacked, from->output.pos);
    if (!decode(source, error) || !ht_input_fill(source, error)) {
        return false;
    }
    while (ht_text_starts_with(source->bytes + source->start, HT_BYTE_ORDER_MARK)) {
        source->start += strlen(HT_BYTE_ORDER_MARK);
    }
    return true;
}

void ht_input_close(ht_input_file *source) {
    if (source->unpacker->stream) {
        fclose(source->unpacker->stream);
    }
    inflateEnd(&source->unpacker->gzip);
    ZSTD_freeDStream(source->unpacker->zstd);
    free(source->unpacker);
    free(source->bytes);
}

/* Where the next line stops: at CR, LF, a NUL that has no place in text, or the end. */
static size_t find_break(const ht_input_file *source) {
    return source->start + strcspn(source->bytes + source->start, "\r\n");
}

/* A crash can leave zeros in place of a file's last bytes. Takes what is left of the file. */
static bool is_rest_zeros(ht_input_file *source, size_t first, ht_error *error) {
    for (source->start = first;;) {
        while (source->start < source->end && !source->bytes[source->start]) {
            source->start++;
        }
        if (source->start < source->end || source->is_drained || !ht_input_fill(source, error)) {
            return source->start == source->end && !source->has_failed;
        }
    }
}

bool ht_input_line(ht_input_file *source, ht_line *line, ht_error *error) {
    for (size_t empty_count = 0; empty_count < MOST_EMPTY_LINES; empty_count++) {
        size_t stop = find_break(source);
        if (stop + 1 >= source->end && !source->is_drained) {
            if (!ht_input_fill(source, error)) {
                return false;
            }
            stop = find_break(source);
        }
        if (source->start == source->end) {
            return false;
        }
        *line = (ht_line){source->bytes + source->start, stop - source->start, stop < source->end};
        source->line++;
        if (line->length >= HT_TRACE_LONGEST_LINE) {
            source->has_failed = true;
            return HT_FAIL(error, "the line is longer than the limit of 1MiB");
        }
        if (line->is_ended && !source->bytes[stop]) {
            source->is_cut = is_rest_zeros(source, stop, error);
            source->has_failed = !source->is_cut;
            return HT_FAIL(error, "the line holds a zero byte, so it is not text");
        }
        const bool is_pair = source->bytes[stop] == '\r' && source->bytes[stop + 1] == '\n';
        source->start = stop + line->is_ended + is_pair;
        source->bytes[stop] = '\0';
        if (line->length) {
            return true;
        }
    }
    source->has_failed = true;
    return HT_FAIL(error, "%s lines in a row are empty", ht_show_count(MOST_EMPTY_LINES).text);
}

bool ht_input_each_line(ht_input_file *source, ht_line_taker take, void *reader, ht_error *error) {
    ht_line line = {.is_ended = true};
    while (ht_input_line(source, &line, error) && line.is_ended) {
        char *text = ht_text_trim(line.text);
        if (*text && !take(reader, text, error)) {
            return false;
        }
    }
    source->is_cut |= !line.is_ended;
    return !source->has_failed;
}
