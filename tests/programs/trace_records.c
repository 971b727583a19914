/* Counts the records of a trace that its summary does not show, and prints them as JSON. */
#include "traces/format.h"

#include <inttypes.h>
#include <stdio.h>

int main(void) {
    static unsigned char bytes[1 << 24];
    const size_t length = fread(bytes, 1, sizeof bytes, stdin);
    uint64_t touched = 0;
    uint64_t touched_at_first_free = 0;
    uint64_t frees = 0;
    uint64_t sparse = 0;
    uint64_t zeroed = 0;
    uint64_t thread_ends = 0;
    ht_record record;
    for (size_t place = HT_TRACE_HEADER_BYTES, step = 0;
         (step = ht_record_decode(bytes + place, length - place, &record)); place += step) {
        const uint64_t tag = record.kind == HT_RECORD_TAGGED ? record.value : HT_TAG_END;
        if (tag == HT_TAG_TOUCH) {
            ht_payload payload = ht_payload_of(record);
            ht_payload_number(&payload);
            ht_payload_number(&payload);
            touched += ht_payload_number(&payload);
        }
        if (record.kind == HT_RECORD_DEATH && !frees++) {
            touched_at_first_free = touched;
        }
        sparse += tag == HT_TAG_TRAITS && (record.extra & HT_SPARSE);
        zeroed += tag == HT_TAG_TRAITS && (record.extra & HT_ZEROED);
        thread_ends += tag == HT_TAG_THREAD_END;
    }
    printf("{\"touched_kib\": %" PRIu64 ", \"touched_kib_at_first_free\": %" PRIu64
           ", \"sparse\": %" PRIu64 ", \"zeroed\": %" PRIu64 ", \"thread_ends\": %" PRIu64 "}\n",
           touched / 1024, touched_at_first_free / 1024, sparse, zeroed, thread_ends);
    return 0;
}
