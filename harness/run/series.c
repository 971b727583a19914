#include "harness/run/series.h"

#include "allocators/backend.h"
#include "base/memory.h"
#include "base/os/files.h"
#include "base/text.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MOST_SERIES_BYTES ((size_t)4 << 30)

enum { MOST_FIELDS = 256, CELL_BYTES = 32 };
static const uint32_t MILLION = 1000000;

const ht_column_info ht_columns[HT_COLUMN_COUNT] = {
#define COLUMN(id, name, unit, pass, value, help) {name, HT_OPTION_##unit, help},
#include "harness/run/columns.def"
};

const char *ht_column_name(ht_column column) {
    return ht_columns[column].name;
}

ht_column ht_high_water_column(ht_column column) {
    return column == HT_LIVE_BYTES        ? HT_PEAK_LIVE_BYTES
           : column == HT_FOOTPRINT_BYTES ? HT_PEAK_FOOTPRINT_BYTES
           : column == HT_RSS_BYTES       ? HT_PEAK_RSS_BYTES
                                          : column;
}

ht_series ht_series_make(size_t length) {
    ht_series series = {.length = length};
    double *ticks = ht_series_column(&series, HT_TICK);
    for (size_t tick = 0; tick < length; tick++) {
        ticks[tick] = (double)tick;
    }
    return series;
}

void ht_series_free(ht_series *series) {
    for (size_t column = 0; column < HT_COLUMN_COUNT; column++) {
        free(series->columns[column]);
    }
    *series = (ht_series){0};
}

double *ht_series_column(ht_series *series, ht_column column) {
    if (!series->columns[column]) {
        series->columns[column] = ht_allocate(series->length, sizeof(double));
        for (size_t tick = 0; tick < series->length; tick++) {
            series->columns[column][tick] = NAN;
        }
    }
    return series->columns[column];
}

double ht_series_at(const ht_series *series, ht_column column, size_t tick) {
    return series->columns[column] && tick < series->length ? series->columns[column][tick] : NAN;
}

/* printf would take most of the time of saving a long run. */
static char *put_digits(char *cursor, uint64_t value, size_t least_digits) {
    char digits[20];
    size_t count = 0;
    for (; value || count < least_digits; value /= 10) {
        digits[count++] = (char)('0' + value % 10);
    }
    while (count) {
        *cursor++ = digits[--count];
    }
    return cursor;
}

static char *put_cell(char *cursor, ht_column column, double value) {
    if (!(value >= 0 && value < 1e19)) {
        return cursor;
    }
    if (ht_columns[column].unit != HT_OPTION_SHARE) {
        return put_digits(cursor, (uint64_t)nearbyint(value), 1);
    }
    const uint64_t millionths = (uint64_t)nearbyint(fmin(value, 1) * MILLION);
    cursor = put_digits(cursor, millionths / MILLION, 1);
    *cursor++ = '.';
    return put_digits(cursor, millionths % MILLION, 6);
}

bool ht_series_write(const ht_series *series, const char *path, ht_error *error) {
    ht_output output;
    if (!ht_output_open(&output, path, error)) {
        return false;
    }
    for (ht_column column = 0; column < HT_COLUMN_COUNT; column++) {
        if (series->columns[column]) {
            fprintf(output.stream, "%s%s", column ? "," : "", ht_columns[column].name);
        }
    }
    fputc('\n', output.stream);
    for (size_t tick = 0; tick < series->length; tick++) {
        char line[HT_COLUMN_COUNT * CELL_BYTES];
        char *cursor = line;
        for (ht_column column = 0; column < HT_COLUMN_COUNT; column++) {
            if (series->columns[column]) {
                cursor = put_cell(cursor, column, series->columns[column][tick]);
                *cursor++ = ',';
            }
        }
        cursor[-1] = '\n';
        fwrite(line, 1, (size_t)(cursor - line), output.stream);
    }
    return ht_output_commit(&output, error);
}

typedef struct {
    size_t count;
    double *columns[MOST_FIELDS]; /* NULL for a field that is passed over */
} layout;

static const char *past_line_end(const char *cursor) {
    cursor += *cursor == '\r';
    return *cursor == '\n' ? cursor + 1 : NULL;
}

/* Both return where the next line starts, or NULL if this one is malformed. */
static const char *parse_header(const char *cursor, ht_series *series, layout *fields) {
    for (bool has_more = true; has_more && fields->count < MOST_FIELDS; fields->count++) {
        const size_t length = strcspn(cursor, ",\r\n");
        for (ht_column column = 0; column < HT_COLUMN_COUNT; column++) {
            if (strlen(ht_columns[column].name) == length &&
                memcmp(ht_columns[column].name, cursor, length) == 0) {
                if (series->columns[column]) {
                    return NULL;
                }
                fields->columns[fields->count] = ht_series_column(series, column);
            }
        }
        has_more = cursor[length] == ',';
        cursor += length + has_more;
    }
    return series->columns[HT_TICK] ? past_line_end(cursor) : NULL;
}

static const char *parse_cell(const char *cursor, double *value) {
    const char *start = cursor;
    uint64_t digits = 0;
    double divisor = 1;
    bool is_fraction = false;
    for (; cursor - start < 19; cursor++) {
        if (*cursor >= '0' && *cursor <= '9') {
            digits = digits * 10 + (uint64_t)(*cursor - '0');
            divisor *= is_fraction ? 10 : 1;
        } else if (*cursor == '.' && !is_fraction && cursor > start) {
            is_fraction = true;
        } else {
            break;
        }
    }
    *value = cursor > start ? (double)digits / divisor : NAN;
    return cursor;
}

static const char *parse_row(const char *cursor, const layout *fields, size_t tick) {
    for (size_t field = 0; field < fields->count; field++) {
        if (field && *cursor++ != ',') {
            return NULL;
        }
        cursor = fields->columns[field] ? parse_cell(cursor, &fields->columns[field][tick])
                                        : cursor + strcspn(cursor, ",\r\n");
    }
    return past_line_end(cursor);
}

/* Runs that were stored without high-water marks knew only each tick's end. */
static void fill_missing_peaks(ht_series *series) {
    for (ht_column column = 0; column < HT_COLUMN_COUNT; column++) {
        const double *ends = series->columns[column];
        const ht_column peaks = ht_high_water_column(column);
        if (ends && !series->columns[peaks]) {
            memcpy(ht_series_column(series, peaks), ends, series->length * sizeof *ends);
        }
    }
}

static bool parse(ht_series *series, const char *text, size_t length, const char *name,
                  ht_error *error) {
    const char *end = text + length;
    size_t lines = 0;
    /* A row has a tick at least, so stopping at an empty line bounds the memory by the text's. */
    for (const char *cursor = text; cursor < end && *cursor != '\n'; lines++) {
        const char *newline = memchr(cursor, '\n', (size_t)(end - cursor));
        cursor = newline ? newline + 1 : end;
    }
    *series = (ht_series){.length = lines ? lines - 1 : 0};
    layout fields = {0};
    const char *cursor = text + (ht_text_starts_with(text, "\xEF\xBB\xBF") ? 3 : 0);
    cursor = parse_header(cursor, series, &fields);
    size_t tick = 0;
    for (; cursor && tick < series->length; tick++) {
        cursor = parse_row(cursor, &fields, tick);
        cursor = series->columns[HT_TICK][tick] == (double)tick ? cursor : NULL;
    }
    if (!cursor || cursor + strspn(cursor, "\r\n") != end) {
        ht_series_free(series);
        return HT_FAIL(error, "%s:%zu: cut off or damaged: expected %s", name, tick + 1,
                       tick ? "the next tick's figures, with commas between them"
                            : "a header that names each column once");
    }
    fill_missing_peaks(series);
    return true;
}

bool ht_series_read(ht_series *series, const char *path, ht_error *error) {
    size_t length = 0;
    char *text = ht_file_read(path, MOST_SERIES_BYTES, &length, error);
    *series = (ht_series){0};
    const bool is_read = text && parse(series, text, length, path, error);
    free(text);
    return is_read;
}
