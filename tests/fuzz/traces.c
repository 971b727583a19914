/* Every trace format: what is read has the same figures once written in the native one. */
#include "tests/fuzz/input.h"
#include "traces/import/read.h"

#include <string.h>

static void must_read_back(const char *bytes, size_t length, const ht_trace_summary *written) {
    ht_trace_builder trace = {0};
    ht_error error;
    MUST(ht_trace_read(file_of(bytes, length).text, &trace, &error));
    MUST(memcmp(&trace.summary.allocations, &written->allocations,
                offsetof(ht_trace_summary, digest) - offsetof(ht_trace_summary, allocations)) == 0);
    ht_trace_free(&trace);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    char *written = NULL;
    size_t written_length = 0;
    FILE *stream = open_memstream(&written, &written_length);
    ht_trace_builder kept = {0};
    ht_trace_builder whole = {.next = &kept, .filter = {16, 1000, true, false}};
    ht_error error;
    ht_trace_write_to(&whole, stream);
    const bool is_read = ht_trace_read(file_of(bytes, length).text, &whole, &error);
    ht_trace_write_end(&whole);
    fclose(stream);
    if (is_read) {
        MUST(whole.summary.allocations - whole.summary.frees == whole.summary.live_objects);
        MUST(kept.summary.peak_live_bytes <= whole.summary.peak_live_bytes);
        must_read_back(written, written_length, &whole.summary);
    } else {
        must_explain(&error);
    }
    ht_trace_free(&whole);
    ht_trace_free(&kept);
    free(written);
    return 0;
}
