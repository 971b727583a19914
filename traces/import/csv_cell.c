#include "traces/import/csv_cell.h"

#include "base/quantity.h"
#include "base/random.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

#define DIGITS "0123456789"

/* Such as 1.41E+14, which is how a spreadsheet saves a long number. 5.00E+02 has all its digits. */
static bool is_rounded(const char *text) {
    const char *point = text + strspn(text, DIGITS);
    if (point != text + 1 || (*point != '.' && *point != ',')) {
        return false;
    }
    const char *exponent = point + 1 + strspn(point + 1, DIGITS);
    return ht_text_starts_with(exponent, "E+") && !exponent[2 + strspn(exponent + 2, DIGITS)] &&
           strtol(exponent + 2, NULL, 10) > exponent - point - 1;
}

static bool check_cell(const char *text, ht_error *error) {
    return (*text || HT_FAIL(error, "the cell is empty")) &&
           (!is_rounded(text) ||
            HT_FAIL(error, "a spreadsheet has rounded \"%.60s\"; save the column as text", text));
}

static bool parse_whole(const char *text, uint32_t type, int64_t *value, ht_error *error) {
    const size_t digits = strspn(text, DIGITS);
    const char *rest = text + digits;
    const bool has_point = digits && (*rest == '.' || *rest == ',');
    const size_t decimals = has_point ? strspn(rest + 1, DIGITS) : 0;
    if (decimals == 3 && digits <= 3 && !rest[4]) {
        return HT_FAIL(error, "\"%s\" could mean thousands or a fraction; write digits alone",
                       text);
    }
    if (digits && digits <= 18 && (!*rest || (has_point && !rest[1 + strspn(rest + 1, "0")]))) {
        *value = strtoll(text, NULL, 10);
        return true;
    }
    uint64_t hex = 0;
    if (ht_text_starts_with(text, "0x") && ht_hex_parse(text, &hex) && hex <= INT64_MAX) {
        *value = (int64_t)hex;
        return true;
    }
    return check_cell(text, error) && ht_quantity_parse(text, type, value, error);
}

bool ht_cell_time(const char *text, const char *column, int64_t *time, ht_error *error) {
    if (!parse_whole(text + (*text == '-'), HT_OPTION_COUNT, time, error)) {
        return HT_FAIL_IN(error, "%s", column);
    }
    *time = *text == '-' ? -*time : *time;
    return true;
}

bool ht_cell_size(const char *text, uint64_t *size, ht_error *error) {
    int64_t value = 0;
    if (!parse_whole(text, HT_OPTION_BYTES, &value, error)) {
        return HT_FAIL_IN(error, "size");
    }
    *size = (uint64_t)value;
    return *size <= HT_TRACE_MOST_SIZE ||
           HT_FAIL(error, "size: %.60s is past what any machine holds", text);
}

/* No allocator aligns to anything but a power of two, so the next one up stands in. */
bool ht_cell_alignment(const char *text, unsigned *traits, ht_error *error) {
    int64_t bytes = 0;
    if (text && *text && !parse_whole(text, HT_OPTION_BYTES, &bytes, error)) {
        return HT_FAIL_IN(error, "alignment");
    }
    *traits = bytes > 1 ? (unsigned)ht_bucket_of((uint64_t)bytes - 1) : 0;
    return (uint64_t)bytes <= HT_TRACE_MOST_SIZE ||
           HT_FAIL(error, "alignment: %.60s is past what any machine holds", text);
}

bool ht_cell_id(const char *text, uint64_t *id, ht_error *error) {
    *id = XXH3_64bits(text, strlen(text));
    return check_cell(text, error) || HT_FAIL_IN(error, "id");
}

bool ht_cell_thread(const char *text, uint64_t *key, ht_error *error) {
    *key = 0;
    for (const char *letter = text; letter && *letter; letter++) {
        *key = ht_fold(*key, (uint64_t)tolower((unsigned char)*letter));
    }
    return !*key || check_cell(text, error) || HT_FAIL_IN(error, "thread");
}

void ht_cell_enter_thread(ht_trace_builder *trace, uint64_t key) {
    ht_trace_set_fact(trace, HT_FACT_KNOWS_THREADS, 1);
    ht_trace_oddity(trace, HT_ODD_UNKNOWN_THREAD, !key);
    ht_trace_set_thread(trace, key ? key : trace->threads.keys[0]);
}
