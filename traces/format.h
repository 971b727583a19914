/* The records of heaptick's own trace format, which docs/formats.md describes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HT_TRACE_MAGIC "\x89HTRACE\n"
#define HT_TRACE_FORMAT 1
#define HT_TRACE_MOST_SIZE ((uint64_t)1 << 48)

enum { HT_TRACE_HEADER_BYTES = sizeof HT_TRACE_MAGIC, HT_RECORD_MOST_BYTES = 20 };

typedef enum {
    HT_RECORD_BIRTH,      /* size */
    HT_RECORD_DEATH,      /* slot */
    HT_RECORD_RESIZE,     /* slot, size */
    HT_RECORD_MARKS,      /* count */
    HT_RECORD_CLOCK,      /* count */
    HT_RECORD_POOL_BIRTH, /* size */
    HT_RECORD_ODDITY,     /* kind, count */
    HT_RECORD_END         /* 0, digest */
} ht_record_kind;

typedef struct ht_record {
    ht_record_kind kind;
    uint64_t value;
    uint64_t extra; /* 0 in a record that has one number */
} ht_record;

static inline bool ht_record_has_extra(ht_record_kind kind) {
    return kind == HT_RECORD_RESIZE || kind >= HT_RECORD_ODDITY;
}

static inline uint64_t ht_record_digest(uint64_t digest, ht_record record) {
    const uint64_t prime = 0x100000001B3;
    return ((digest ^ (record.value << 3 | record.kind)) * prime ^ record.extra) * prime + 1;
}

/* Returns how many bytes it read, or 0 if the number does not end within `left` or ten bytes. */
static inline size_t ht_varint_decode(const unsigned char *bytes, size_t left, uint64_t *value) {
    *value = 0;
    for (size_t index = 0; index < left && index < 10; index++) {
        *value |= (uint64_t)(bytes[index] & 0x7F) << 7 * index;
        if (bytes[index] < 0x80) {
            return index + 1;
        }
    }
    return 0;
}

/* The same for a whole record. */
static inline size_t ht_record_decode(const unsigned char *bytes, size_t left, ht_record *record) {
    uint64_t head = 0;
    const size_t length = ht_varint_decode(bytes, left, &head);
    *record = (ht_record){(ht_record_kind)(head & 7), head >> 3, 0};
    if (!length || !ht_record_has_extra(record->kind)) {
        return length;
    }
    const size_t more = ht_varint_decode(bytes + length, left - length, &record->extra);
    return more ? length + more : 0;
}
