#include "traces/import/input_file.h"

#include "base/memory.h"
#include "base/quantity.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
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
    size_t high_byte; /* for UTF-16, 1 or 2: which byte of a pair is the high one */
    uint64_t total_bytes;
    ZSTD_inBuffer input;
    unsigned char packed[PACKED_BYTES];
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

/* A file may hold several gzip entries or zstd frames, one after another. */
static bool unpack_some(unpacker *from, ZSTD_outBuffer *output, ht_error *error) {
    ZSTD_inBuffer *input = &from->input;
    if (from->zstd) {
        const size_t result = ZSTD_decompressStream(from->zstd, output, input);
        from->is_in_frame = result != 0;
        return !ZSTD_isError(result) ||
               HT_FAIL(error, "its zstd data cannot be read: %s", ZSTD_getErrorName(result));
    }
    if (!from->is_gzip) {
        const size_t room = output->size - output->pos;
        const size_t length = input->size - input->pos < room ? input->size - input->pos : room;
        memcpy((char *)output->dst + output->pos, from->packed + input->pos, length);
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
static bool unpack(ht_input_file *source, ZSTD_outBuffer *output, ht_error *error) {
    unpacker *from = source->unpacker;
    while (output->pos < output->size && !source->is_drained) {
        const size_t before = output->pos;
        if (!read_packed(from, error) ||
            ((from->input.size || from->is_in_frame) && !unpack_some(from, output, error))) {
            return false;
        }
        source->is_drained = from->input.size == 0 && output->pos == before;
        source->is_cut = source->is_drained && from->is_in_frame;
        from->total_bytes += output->pos - before;
    }
    return from->total_bytes <= HT_TRACE_MOST_BYTES || fail_as_too_large(error);
}

/* Only ASCII means anything in a trace, so it is enough that other letters stay distinct. */
static void narrow(ht_input_file *source, const unsigned char *pairs, size_t length) {
    const size_t high = source->unpacker->high_byte - 1;
    for (size_t index = 0; index + 1 < length; index += 2) {
        const unsigned unit = (unsigned)pairs[index + high] << 8 | pairs[index + 1 - high];
        if (unit >= 0x80) {
            source->bytes[source->end++] = (char)(0xE0 | unit >> 12);
            source->bytes[source->end++] = (char)(0x80 | (unit >> 6 & 0x3F));
        }
        source->bytes[source->end++] = (char)(unit < 0x80 ? unit : 0x80 | (unit & 0x3F));
    }
}

bool ht_input_fill(ht_input_file *source, ht_error *error) {
    memmove(source->bytes, source->bytes + source->start, source->end - source->start);
    source->end -= source->start;
    source->start = 0;
    while (!source->has_failed && !source->is_drained && source->end <= HT_TRACE_LONGEST_LINE) {
        unsigned char pairs[4096];
        const bool is_wide = source->unpacker->high_byte;
        ZSTD_outBuffer output = is_wide
                                    ? (ZSTD_outBuffer){pairs, sizeof pairs, 0}
                                    : (ZSTD_outBuffer){source->bytes, BUFFER_BYTES, source->end};
        source->has_failed = !unpack(source, &output, error);
        if (is_wide) {
            narrow(source, pairs, output.pos);
        } else {
            source->end = output.pos;
        }
    }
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

bool ht_input_open(ht_input_file *source, FILE *stream, ht_error *error) {
    *source = (ht_input_file){.bytes = ht_reallocate(NULL, BUFFER_BYTES + 1, 1),
                              .unpacker = ht_allocate(1, sizeof(unpacker))};
    source->unpacker->stream = stream;
    ZSTD_outBuffer mark = {source->bytes, 2, 0};
    if (!read_packed(source->unpacker, error) || !choose_unpacking(source, error) ||
        !unpack(source, &mark, error)) {
        return false;
    }
    if (mark.pos == 2 && memcmp(source->bytes, "\xFE\xFF", 2) == 0) {
        source->unpacker->high_byte = 1;
    } else if (mark.pos == 2 && memcmp(source->bytes, "\xFF\xFE", 2) == 0) {
        source->unpacker->high_byte = 2;
    } else {
        source->end = mark.pos;
    }
    if (!ht_input_fill(source, error)) {
        return false;
    }
    source->start = source->end >= 3 && memcmp(source->bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    return true;
}

void ht_input_close(ht_input_file *source) {
    if (source->unpacker->is_gzip) {
        inflateEnd(&source->unpacker->gzip);
    }
    ZSTD_freeDStream(source->unpacker->zstd);
    free(source->unpacker);
    free(source->bytes);
}

/* Where the next line stops: at CR, LF, a NUL that has no place in text, or the end. */
static size_t find_break(ht_input_file *source) {
    source->bytes[source->end] = '\0';
    return source->start + strcspn(source->bytes + source->start, "\r\n");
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
        if (line->length >= HT_TRACE_LONGEST_LINE || (line->is_ended && !source->bytes[stop])) {
            source->has_failed = true;
            return HT_FAIL(error, line->length >= HT_TRACE_LONGEST_LINE
                                      ? "the line is longer than the limit of 1MiB"
                                      : "the line holds a zero byte, so it is not text");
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
