#include "traces/format.h"

#include "traces/import/readers.h"

#include <inttypes.h>

static bool take(ht_trace_builder *trace, ht_record record, ht_error *error) {
    uint32_t slot = 0;
    const bool names_slot = record.kind == HT_RECORD_DEATH || record.kind == HT_RECORD_RESIZE;
    if (names_slot && !ht_trace_is_live(trace, record.value)) {
        return HT_FAIL(error, "slot %" PRIu64 " holds no object", record.value);
    }
    switch (record.kind) {
    case HT_RECORD_DEATH:
        ht_trace_death(trace, (uint32_t)record.value);
        return true;
    case HT_RECORD_RESIZE:
        return ht_trace_resize(trace, (uint32_t)record.value, record.extra, error);
    case HT_RECORD_MARKS:
        return ht_trace_ticks(trace, HT_BY_MARK, record.value, error);
    case HT_RECORD_CLOCK:
        if (!record.value) {
            ht_trace_note_found_frames(trace);
        }
        return ht_trace_ticks(trace, HT_BY_CLOCK, record.value, error);
    case HT_RECORD_ODDITY:
        ht_trace_oddity(trace,
                        record.value < HT_ODDITY_COUNT ? (ht_oddity)record.value : HT_ODD_OTHER,
                        record.extra);
        return true;
    default:
        return ht_trace_birth(trace, record.value, record.kind == HT_RECORD_POOL_BIRTH, &slot,
                              error);
    }
}

static bool check_header(const ht_input_file *source, ht_error *error) {
    if (source->end - source->start < HT_TRACE_HEADER_BYTES) {
        return HT_FAIL(error, "the file is cut short");
    }
    const int format = (unsigned char)source->bytes[source->start + HT_TRACE_HEADER_BYTES - 1];
    return format == HT_TRACE_FORMAT ||
           HT_FAIL(error, "it is in trace format %d, and this heaptick reads format %d%s", format,
                   HT_TRACE_FORMAT, format ? ": upgrade heaptick" : "");
}

bool ht_read_native(ht_input_file *source, ht_trace_builder *trace, ht_error *error) {
    if (!check_header(source, error)) {
        return false;
    }
    source->start += HT_TRACE_HEADER_BYTES;
    uint64_t digest = 0;
    for (uint64_t offset = HT_TRACE_HEADER_BYTES;;) {
        if (source->end - source->start <= HT_RECORD_MOST_BYTES && !ht_input_fill(source, error)) {
            return false;
        }
        ht_record record;
        const size_t left = source->end - source->start;
        const size_t length =
            ht_record_decode((unsigned char *)source->bytes + source->start, left, &record);
        if (!length && left < HT_RECORD_MOST_BYTES) {
            ht_trace_oddity(trace, HT_ODD_CUT_SHORT, 1);
            return true;
        }
        if (length && record.kind == HT_RECORD_END) {
            return (record.extra == digest && record.value == 0 && length == left) ||
                   HT_FAIL(error, "it is corrupt: %s",
                           record.extra == digest ? "more follows its end"
                                                  : "its checksum does not match");
        }
        if (!(length ? take(trace, record, error) : HT_FAIL(error, "a number does not end"))) {
            return HT_FAIL_IN(error, "it is corrupt at byte %" PRIu64, offset);
        }
        digest = ht_record_digest(digest, record);
        source->start += length;
        offset += length;
    }
}
