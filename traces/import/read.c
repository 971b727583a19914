#include "traces/import/read.h"

#include "base/formats/encoding.h"
#include "base/os/pipes.h"
#include "base/text.h"
#include "traces/format.h"
#include "traces/import/csv_header.h"
#include "traces/import/readers.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static ht_trace_kind recognise(const ht_input_file *source) {
    static const struct {
        const char *start;
        ht_trace_kind kind;
    } starts[] = {{HT_TRACE_MAGIC, HT_TRACE_NATIVE},
                  {"= Start", HT_TRACE_MTRACE},
                  {"@ ", HT_TRACE_MTRACE},
                  {"+ 0x", HT_TRACE_MTRACE}};
    const char *text = source->bytes + source->start;
    for (size_t index = 0; index < HT_LENGTH(starts); index++) {
        if (ht_text_starts_with(text, starts[index].start)) {
            return starts[index].kind;
        }
    }
    if (ht_text_starts_with(text, "v ") &&
        strchr("\r\n", text[2 + strspn(text + 2, "0123456789abcdef ")])) {
        return HT_TRACE_HEAPTRACK;
    }
    ht_csv_header header;
    ht_error left_to_the_reader;
    ht_csv_find_header(text, &header, &left_to_the_reader);
    return header.kind;
}

static bool fail_as_unknown(ht_input_file *source, ht_trace_builder *trace, ht_error *error) {
    (void)trace;
    if (source->start == source->end) {
        return HT_FAIL(error, source->is_cut ? "the file is cut short" : "the file is empty");
    }
    ht_csv_header header;
    if (!ht_csv_find_header(source->bytes + source->start, &header, error)) {
        source->line = header.line;
        return false;
    }
    if (memchr(source->bytes + source->start, 0, source->end - source->start)) {
        return HT_FAIL(error, "not a trace from heaptick, nor text: " HT_ZERO_BYTES);
    }
    return HT_FAIL(error, "not a trace from heaptick, mtrace or heaptrack, nor CSV with the "
                          "columns tick,op,id,size or id,lower,upper,size");
}

bool ht_trace_read(const char *path, ht_trace_builder *trace, ht_error *error) {
    static bool (*const readers[])(ht_input_file *, ht_trace_builder *, ht_error *) = {
        ht_read_native,    ht_read_mtrace, ht_read_heaptrack,
        ht_read_lifetimes, ht_read_events, fail_as_unknown};
    ht_input_file source;
    bool is_read = ht_input_open(&source, path, error);
    if (is_read) {
        struct stat status;
        source.modified_at = stat(path, &status) == 0 ? status.st_mtime : 0;
        trace->summary.kind = recognise(&source);
        is_read = readers[trace->summary.kind](&source, trace, error);
    }
    if (!is_read) {
        ht_error_prefix(error, source.line ? "%s:%" PRIu64 : "%s", path, source.line);
    }
    ht_input_close(&source);
    return is_read;
}

bool ht_is_trace(const char *path) {
    const char *extension = strrchr(path, '.');
    if (extension && (!strcasecmp(extension, ".csv") || !strcasecmp(extension, ".trace"))) {
        return true;
    }
    struct stat status;
    if (stat(path, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode))) {
        return false;
    }
    ht_input_file source;
    ht_error left_to_the_reader;
    if (!ht_pipe_keep(path, 2 * HT_TRACE_LONGEST_LINE, &left_to_the_reader)) {
        return true;
    }
    const bool is_open = ht_input_open(&source, path, &left_to_the_reader);
    const bool is_trace = source.is_packed || (is_open && recognise(&source) != HT_TRACE_UNKNOWN);
    ht_input_close(&source);
    return is_trace;
}

bool ht_trace_keep(const char *path, ht_error *error) {
    return ht_pipe_keep(path, HT_TRACE_MOST_BYTES, error);
}
