#include "traces/record_writer.h"

enum { LONGEST_TEXT = 2000 };

/* Inlined, because passing the record through memory stalls the processor. */
__attribute__((always_inline)) static inline void put(ht_record_writer *writer, ht_record record) {
    unsigned char bytes[20];
    const bool is_renamed = writer->names_by_birth && ht_record_names_object(record.kind);
    const uint64_t value =
        is_renamed ? ht_name_of_slot(&writer->births, record.value) : record.value;
    size_t length = ht_varint_encode(bytes, value << 3 | record.kind);
    length += ht_record_has_extra(record.kind) ? ht_varint_encode(bytes + length, record.extra) : 0;
    for (size_t index = 0; index < length; index++) {
        putc_unlocked(bytes[index], writer->stream);
    }
    if (record.payload) {
        fwrite(record.payload, 1, record.extra, writer->stream);
    }
    writer->digest = ht_record_digest(writer->digest, record);
}

void ht_write_header(ht_record_writer *writer, FILE *stream) {
    writer->stream = stream;
    fputs(HT_TRACE_MAGIC, stream);
    fputc(writer->names_by_birth ? HT_TRACE_FORMAT : HT_SLOT_FORMAT, stream);
}

void ht_write_record(ht_record_writer *writer, ht_record_kind kind, uint64_t value,
                     uint64_t extra) {
    if (writer->stream) {
        put(writer, (ht_record){kind, value, extra, NULL});
    }
}

void ht_write_payload(ht_record_writer *writer, ht_record_tag tag, const uint64_t *numbers,
                      size_t number_count, const char *const *texts) {
    unsigned char bytes[HT_PAYLOAD_MOST_BYTES];
    size_t length = 0;
    if (!writer->stream) {
        return;
    }
    for (size_t index = 0; index < number_count && length + 10 <= sizeof bytes; index++) {
        length += ht_varint_encode(bytes + length, numbers[index]);
    }
    for (; texts && *texts && length + LONGEST_TEXT < sizeof bytes; texts++) {
        const size_t text_length = strnlen(*texts, LONGEST_TEXT);
        memcpy(bytes + length, *texts, text_length);
        length += text_length;
        bytes[length++] = '\0';
    }
    put(writer, (ht_record){HT_RECORD_TAGGED, tag, length, bytes});
}
