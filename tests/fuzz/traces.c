/* Every trace format: what is read has the same figures and sites once written in the native one.
 */
#include "tests/fuzz/input.h"
#include "traces/import/read.h"
#include "traces/sites/sites_output.h"
#include "traces/summary_output.h"

#include <string.h>

static void must_have_sound_sites(const ht_trace_builder *trace) {
    ht_sites sites = ht_sites_find(&trace->stacks, &trace->summary, &(ht_texts){0});
    uint64_t allocations = 0;
    uint64_t live_bytes = 0;
    for (size_t index = 0; index < sites.count; index++) {
        const ht_site *site = &sites.items[index];
        MUST(*site->frame.function && ht_text_is_printable(site->frame.function));
        MUST(sites.of_stack[site->busiest_stack] == index);
        MUST(!index || site->allocations <= site[-1].allocations);
        allocations += site->allocations;
        live_bytes += site->live_bytes;
    }
    MUST(allocations <= trace->summary.allocations && live_bytes <= trace->summary.live_bytes);
    FILE *nowhere = fopen("/dev/null", "w");
    ht_trace_print(&trace->summary, nowhere);
    ht_sites_print(&sites, &trace->summary, nowhere);
    fclose(nowhere);
    json_decref(ht_trace_describe(&trace->summary));
    json_decref(ht_sites_describe(&sites, &trace->summary));
    ht_sites_free(&sites);
}

static void must_read_back(const char *bytes, size_t length, const ht_trace_builder *written) {
    ht_trace_builder trace = {0};
    ht_error error;
    MUST(ht_trace_read(file_of(bytes, length).text, &trace, &error));
    MUST(memcmp(&trace.summary.allocations, &written->summary.allocations,
                offsetof(ht_trace_summary, digest) - offsetof(ht_trace_summary, allocations)) == 0);
    MUST(trace.stacks.stack_count == written->stacks.stack_count);
    for (size_t number = 1; number <= trace.stacks.stack_count; number++) {
        MUST(memcmp(&trace.stacks.stacks[number].allocations,
                    &written->stacks.stacks[number].allocations,
                    sizeof(ht_call_stack) - offsetof(ht_call_stack, allocations)) == 0);
    }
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
        must_have_sound_sites(&whole);
        must_read_back(written, written_length, &whole);
    } else {
        must_explain(&error);
    }
    ht_trace_free(&whole);
    ht_trace_free(&kept);
    free(written);
    return 0;
}
