/* pprof's profile.proto, gzipped. It needs only two of the wire types of protocol buffers: numbers
 * and strings of bytes. */
#include "harness/report/export/exporter.h"
#include "harness/report/export/stack_values.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* The numbers of the fields of each message. */
enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING, DEFAULT_SAMPLE_TYPE = 14 };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };

enum { WIRE_NUMBER = 0, WIRE_BYTES = 2, ONLY_MAPPING = 1 };

typedef struct {
    unsigned char *bytes;
    size_t length;
    size_t room;
} message;

typedef struct {
    message whole;
    uint64_t string_count;
} encoder;

static void put_byte(message *to, uint64_t byte) {
    to->bytes = ht_make_room(to->bytes, &to->room, to->length, 1);
    to->bytes[to->length++] = (unsigned char)byte;
}

static void put_varint(message *to, uint64_t value) {
    for (; value > 0x7F; value >>= 7) {
        put_byte(to, value | 0x80);
    }
    put_byte(to, value);
}

static void put_number(message *to, unsigned field, uint64_t value) {
    put_varint(to, field << 3 | WIRE_NUMBER);
    put_varint(to, value);
}

static void put_bytes(message *to, unsigned field, const unsigned char *bytes, size_t length) {
    put_varint(to, field << 3 | WIRE_BYTES);
    put_varint(to, length);
    for (size_t index = 0; index < length; index++) {
        put_byte(to, bytes[index]);
    }
}

/* Frees the part. */
static void put_part(message *to, unsigned field, message part) {
    put_bytes(to, field, part.bytes, part.length);
    free(part.bytes);
}

/* Returns its index in the table of strings. */
static uint64_t add_string(encoder *file, const char *text) {
    put_bytes(&file->whole, STRING, (const unsigned char *)text, strlen(text));
    return file->string_count++;
}

static void add_sample_types(encoder *file) {
    for (size_t index = 0; index < HT_STACK_VALUE_COUNT; index++) {
        const ht_stack_value *value = &ht_stack_values[index];
        const uint64_t name = add_string(file, value->pprof_name);
        message type = {0};
        put_number(&type, TYPE_NAME, name);
        put_number(&type, TYPE_UNIT, add_string(file, value->is_bytes ? "bytes" : "count"));
        put_part(&file->whole, SAMPLE_TYPE, type);
        if (!index) {
            put_number(&file->whole, DEFAULT_SAMPLE_TYPE, name);
        }
    }
}

/* It tells pprof that the names are here, so that it does not look for the program. */
static void add_mapping(encoder *file, const char *program) {
    message mapping = {0};
    put_number(&mapping, MAPPING_ID, ONLY_MAPPING);
    put_number(&mapping, MAPPING_FILE, add_string(file, *program ? program : "unknown"));
    put_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
    put_part(&file->whole, MAPPING, mapping);
}

/* Each place is a function and a location. pprof merges functions of the same name. */
static void add_place(encoder *file, const ht_place *place, uint64_t id) {
    message function = {0};
    put_number(&function, FUNCTION_ID, id);
    put_number(&function, FUNCTION_NAME, add_string(file, place->function));
    put_number(&function, FUNCTION_FILE, add_string(file, place->file));
    put_part(&file->whole, FUNCTION, function);
    message line = {0};
    put_number(&line, LINE_FUNCTION, id);
    put_number(&line, LINE_NUMBER, place->line);
    message location = {0};
    put_number(&location, LOCATION_ID, id);
    put_number(&location, LOCATION_MAPPING, ONLY_MAPPING);
    put_part(&location, LOCATION_LINE, line);
    put_part(&file->whole, LOCATION, location);
}

static void add_sample(encoder *file, const ht_profile_stack *stack) {
    message sample = {0};
    for (size_t at = 0; at < stack->depth; at++) {
        put_number(&sample, SAMPLE_LOCATION, stack->places[at] + 1);
    }
    for (size_t index = 0; index < HT_STACK_VALUE_COUNT; index++) {
        put_number(&sample, SAMPLE_VALUE, ht_stack_value_of(stack, &ht_stack_values[index]));
    }
    put_part(&file->whole, SAMPLE, sample);
}

/* zlib fails only for want of memory, since the output has room for any result. */
static void write_gzipped(const message *whole, FILE *stream) {
    enum { GZIP_WINDOW = MAX_WBITS + 16, MEMORY_LEVEL = 8 };
    z_stream zip = {.next_in = whole->bytes, .avail_in = (uInt)whole->length};
    if (deflateInit2(&zip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
        abort();
    }
    zip.avail_out = (uInt)deflateBound(&zip, whole->length);
    unsigned char *zipped = ht_allocate(zip.avail_out, 1);
    zip.next_out = zipped;
    if (deflate(&zip, Z_FINISH) != Z_STREAM_END) {
        abort();
    }
    fwrite(zipped, 1, zip.total_out, stream);
    deflateEnd(&zip);
    free(zipped);
}

void ht_write_pprof(const ht_profile *profile, FILE *stream) {
    encoder file = {0};
    add_string(&file, "");
    add_sample_types(&file);
    add_mapping(&file, profile->program);
    for (size_t index = 0; index < profile->place_count; index++) {
        add_place(&file, &profile->places[index], index + 1);
    }
    for (size_t index = 0; index < profile->stack_count; index++) {
        add_sample(&file, &profile->stacks[index]);
    }
    write_gzipped(&file.whole, stream);
    free(file.whole.bytes);
}
