/* The records of heaptick's own trace format, which docs/formats.md describes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HT_TRACE_MAGIC "\x89HTRACE\n"
#define HT_TRACE_FORMAT 3

/* It names every object by its slot, which is quicker to read. A replay's own copy has it. */
#define HT_SLOT_FORMAT 2

#define HT_TRACE_MOST_SIZE ((uint64_t)1 << 48)

enum {
    HT_TRACE_HEADER_BYTES = sizeof HT_TRACE_MAGIC,
    HT_PAYLOAD_MOST_BYTES = 4096,
    HT_RECORD_MOST_BYTES = 20 + HT_PAYLOAD_MOST_BYTES,
    HT_TRACE_MOST_THREADS = 256 /* at once */
};

/* Format 3 has a name from birth_order.h in place of each slot here. */
typedef enum {
    HT_RECORD_BIRTH,      /* size */
    HT_RECORD_DEATH,      /* slot */
    HT_RECORD_RESIZE,     /* slot, size */
    HT_RECORD_MARKS,      /* count */
    HT_RECORD_CLOCK,      /* count */
    HT_RECORD_POOL_BIRTH, /* size */
    HT_RECORD_ODDITY,     /* kind, count */
    HT_RECORD_TAGGED      /* tag, number */
} ht_record_kind;

/* After an odd tag, the number counts the bytes of a payload. So a reader can skip any tag that it
 * does not know. Format 1 has only the first. */
typedef enum {
    HT_TAG_END = 0,           /* digest */
    HT_TAG_THREAD = 2,        /* that makes the operations from here on */
    HT_TAG_STACK = 4,         /* of the births and resizes from here on; 0 for none */
    HT_TAG_TRAITS = 6,        /* of the next birth or resize */
    HT_TAG_THREAD_END = 8,    /* its number is free for a later thread */
    HT_TAG_WORK_NS = 10,      /* the real time of the tick that ends next */
    HT_TAG_WAIT_NS = 12,      /* and what it spent presenting, besides that */
    HT_TAG_ARENA_RESET = 14,  /* the count of the deaths that follow, all in one call */
    HT_TAG_HOST = 16,         /* that holds the next birth in a pool: see ht_host */
    HT_TAG_BROKEN_STACK = 18, /* that could not be unwound */
    HT_TAG_FIRST_FACT = 64,   /* plus twice an ht_trace_fact */

    HT_TAG_TOUCH = 1,      /* slot, offset, bytes */
    HT_TAG_MODULE = 3,     /* path, build id */
    HT_TAG_LOCATION = 5,   /* module, offset */
    HT_TAG_CALLERS = 7,    /* the next stack's locations, innermost first */
    HT_TAG_SYMBOL = 9,     /* location, line, function, file */
    HT_TAG_PHASE = 11,     /* name */
    HT_TAG_WRAPPER = 13,   /* a function that only passes allocations on */
    HT_TAG_MAPPING = 15,   /* stack */
    HT_TAG_RESIDENT = 17,  /* mapping, bytes */
    HT_TAG_UNMAPPING = 19, /* mapping */
    HT_TAG_LEDGER = 21,    /* this and the next two are the structs of ledger.h */
    HT_TAG_RETENTION = 23,
    HT_TAG_COSTS = 25 /* of the tick that ends next */
} ht_record_tag;

/* The bits of HT_TAG_TRAITS. */
enum {
    HT_ALIGNMENT_BITS = 63, /* the logarithm of an alignment that was asked for, or 0 */
    HT_ZEROED = 64,
    HT_SPARSE = 128 /* of its new bytes, only those that touches name are written */
};

typedef struct ht_record {
    ht_record_kind kind;
    uint64_t value;
    uint64_t extra;               /* 0 in a record that has one number */
    const unsigned char *payload; /* or NULL */
} ht_record;

static inline bool ht_record_names_object(ht_record_kind kind) {
    return kind == HT_RECORD_DEATH || kind == HT_RECORD_RESIZE;
}

static inline bool ht_record_has_extra(ht_record_kind kind) {
    return kind == HT_RECORD_RESIZE || kind >= HT_RECORD_ODDITY;
}

static inline uint64_t ht_record_digest(uint64_t digest, ht_record record) {
    const uint64_t prime = 0x100000001B3;
    for (size_t index = 0; record.payload && index < record.extra; index++) {
        digest = (digest ^ record.payload[index]) * prime;
    }
    return ((digest ^ (record.value << 3 | record.kind)) * prime ^ record.extra) * prime + 1;
}

/* Writes at most ten bytes, and returns how many. */
static inline size_t ht_varint_encode(unsigned char *bytes, uint64_t value) {
    size_t length = 0;
    for (; value >= 0x80; value >>= 7) {
        bytes[length++] = (unsigned char)(value | 0x80);
    }
    bytes[length++] = (unsigned char)value;
    return length;
}

/* Returns how many bytes it read, or 0 if the number does not end within `left` or 64 bits. */
static inline size_t ht_varint_decode(const unsigned char *bytes, size_t left, uint64_t *value) {
    *value = 0;
    for (size_t index = 0; index < left && index < 10; index++) {
        *value |= (uint64_t)(bytes[index] & 0x7F) << 7 * index;
        if (bytes[index] < 0x80) {
            return index == 9 && bytes[index] > 1 ? 0 : index + 1;
        }
    }
    return 0;
}

/* The same for a whole record. */
static inline size_t ht_record_decode(const unsigned char *bytes, size_t left, ht_record *record) {
    uint64_t head = 0;
    const size_t length = ht_varint_decode(bytes, left, &head);
    *record = (ht_record){(ht_record_kind)(head & 7), head >> 3, 0, NULL};
    if (!length || !ht_record_has_extra(record->kind)) {
        return length;
    }
    const size_t more = ht_varint_decode(bytes + length, left - length, &record->extra);
    if (!more || record->kind != HT_RECORD_TAGGED || record->value % 2 == 0) {
        return more ? length + more : 0;
    }
    record->payload = bytes + length + more;
    return record->extra <= HT_PAYLOAD_MOST_BYTES && record->extra <= left - length - more
               ? length + more + record->extra
               : 0;
}

/* A payload holds numbers, and texts that end with a NUL. A later release may add more at its end.
 */
typedef struct ht_payload {
    const unsigned char *bytes;
    size_t left;
    bool is_short;
} ht_payload;

static inline ht_payload ht_payload_of(ht_record record) {
    return (ht_payload){record.payload, record.extra, false};
}

static inline uint64_t ht_payload_number(ht_payload *payload) {
    uint64_t value = 0;
    const size_t length = ht_varint_decode(payload->bytes, payload->left, &value);
    *payload =
        (ht_payload){payload->bytes + length, payload->left - length, payload->is_short || !length};
    return value;
}

static inline const char *ht_payload_text(ht_payload *payload) {
    const char *text = (const char *)payload->bytes;
    const size_t length = strnlen(text, payload->left);
    if (length == payload->left) {
        payload->is_short = true;
        return "";
    }
    payload->bytes += length + 1;
    payload->left -= length + 1;
    return text;
}
