#include "base/quantity.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

__extension__ typedef unsigned __int128 wide;

#define KIB ((int64_t)1024)
#define SECOND_NS ((int64_t)1000000000)

/* A scale of PER_SECOND marks a rate, which reads as its period. */
enum { PER_SECOND = -1, MOST_DIGITS = 19 };

typedef struct {
    uint32_t type;
    const char *names; /* the first is the one that is printed */
    int64_t scale;
} unit;

/* Within a type, from large to small. */
static const unit units[] = {
    {HT_OPTION_COUNT, "G", 1000000000},
    {HT_OPTION_COUNT, "M", 1000000},
    {HT_OPTION_COUNT, "k", 1000},
    {HT_OPTION_BYTES, "TiB TB T", KIB * 1024 * 1024 * 1024},
    {HT_OPTION_BYTES, "GiB GB G", KIB * 1024 * 1024},
    {HT_OPTION_BYTES, "MiB MB M", KIB * 1024},
    {HT_OPTION_BYTES, "KiB KB K", KIB},
    {HT_OPTION_BYTES, "B byte bytes", 1},
    {HT_OPTION_TIME, "h", 3600 * SECOND_NS},
    {HT_OPTION_TIME, "min", 60 * SECOND_NS},
    {HT_OPTION_TIME, "s sec", SECOND_NS},
    {HT_OPTION_TIME, "ms", 1000000},
    {HT_OPTION_TIME, "us \xC2\xB5s \xCE\xBCs", 1000},
    {HT_OPTION_TIME, "ns", 1},
    {HT_OPTION_TIME, "Hz fps", PER_SECOND},
    {HT_OPTION_SHARE, "%", HT_SHARE_WHOLE / 100},
};

/* digits x 10^exponent */
typedef struct {
    uint64_t digits;
    int exponent;
    int decimals;
    bool is_too_long;
} decimal;

static const char *example(uint32_t type) {
    switch (type) {
    case HT_OPTION_BYTES:
        return "a size, such as 32, 4KiB or 1.5MiB";
    case HT_OPTION_TIME:
        return "a time, such as 500us, 2ms or 10s";
    case HT_OPTION_SHARE:
        return "a share, such as 25% or 0.25";
    default:
        return "a count, such as 500, 100_000 or 100k";
    }
}

static const char *skip_spaces(const char *text) {
    while (*text == ' ' || *text == '\t' || ht_text_starts_with(text, "\xC2\xA0")) {
        text += ht_utf8_length(text);
    }
    return text;
}

static const char *scan_digits(const char *text, decimal *number, bool is_fraction) {
    for (; isdigit((unsigned char)*text) || (*text == '_' && isdigit((unsigned char)text[1]));
         text++) {
        if (*text != '_' && !number->is_too_long) {
            number->is_too_long =
                __builtin_mul_overflow(number->digits, 10, &number->digits) ||
                __builtin_add_overflow(number->digits, *text - '0', &number->digits);
            number->decimals += is_fraction;
            number->is_too_long |= number->decimals > MOST_DIGITS;
        }
    }
    return text;
}

static const char *scan_exponent(const char *text, decimal *number) {
    if (*text != 'e' && *text != 'E') {
        return text;
    }
    const char *digits = text + 1 + (text[1] == '+' || text[1] == '-');
    decimal power = {0};
    const char *end = isdigit((unsigned char)*digits) ? scan_digits(digits, &power, false) : text;
    number->is_too_long |= power.is_too_long || power.digits > MOST_DIGITS;
    if (!number->is_too_long) {
        number->exponent = text[1] == '-' ? -(int)power.digits : (int)power.digits;
    }
    return end;
}

/* Returns NULL if no number starts here. */
static const char *scan_decimal(const char *text, decimal *number) {
    text += *text == '+';
    if (!isdigit((unsigned char)*text) && !(*text == '.' && isdigit((unsigned char)text[1]))) {
        return NULL;
    }
    text = scan_digits(text, number, false);
    if (*text == '.' && isdigit((unsigned char)text[1])) {
        text = scan_digits(text + 1, number, true);
    }
    return scan_exponent(text, number);
}

static size_t word_length(const char *text) {
    size_t length = 0;
    while (isalpha((unsigned char)text[length]) || (unsigned char)text[length] >= 0x80) {
        length++;
    }
    return *text == '%' ? 1 : length;
}

static const unit *find_unit(uint32_t type, const char *word, size_t length) {
    for (const unit *each = units; each < units + HT_LENGTH(units); each++) {
        for (const char *name = each->names; each->type == type && *name;) {
            const size_t name_length = strcspn(name, " ");
            if (name_length == length && strncasecmp(name, word, length) == 0) {
                return each;
            }
            name = skip_spaces(name + name_length);
        }
    }
    return NULL;
}

/* Returns NULL, or what is wrong with the number. */
static const char *evaluate(decimal number, const unit *suffix, uint32_t type, int64_t *value) {
    const bool is_whole = type == HT_OPTION_COUNT || type == HT_OPTION_BYTES;
    const int exponent = number.exponent - number.decimals;
    if (number.is_too_long || exponent < -MOST_DIGITS) {
        return "is out of range";
    }
    if (!suffix && is_whole && number.decimals == 3 && number.exponent == 0) {
        return "is ambiguous: write thousands as 1000 or 1_000";
    }
    if (!suffix && type == HT_OPTION_TIME && number.digits) {
        return "needs a unit: ns, us, ms, s, min, h or Hz";
    }
    wide top = number.digits;
    wide bottom = 1;
    for (int power = 0; power < exponent; power++) {
        top *= 10;
    }
    for (int power = 0; power > exponent; power--) {
        bottom *= 10;
    }
    int64_t scale = suffix ? suffix->scale : type == HT_OPTION_SHARE ? HT_SHARE_WHOLE : 1;
    if (scale == PER_SECOND) {
        const wide rate = top;
        top = bottom;
        bottom = rate;
        scale = SECOND_NS;
    }
    if (bottom == 0 || top > UINT64_MAX || top * (uint64_t)scale / bottom >= INT64_MAX) {
        return "is too large";
    }
    top *= (uint64_t)scale;
    if (top % bottom && (type == HT_OPTION_COUNT || (is_whole && scale == 1))) {
        return "is not a whole number";
    }
    *value = (int64_t)((top + bottom / 2) / bottom);
    return *value == 0 && top ? "is too small" : NULL;
}

bool ht_quantity_scan(const char **cursor, uint32_t type, int64_t *value, ht_error *error) {
    const char *start = skip_spaces(*cursor);
    decimal number = {0};
    const char *end = scan_decimal(start, &number);
    if (!end) {
        return *start == '-' && isdigit((unsigned char)start[1])
                   ? HT_FAIL(error, "\"%.60s\" is negative", start)
                   : HT_FAIL(error, "expected %s, not \"%.60s\"", example(type), start);
    }
    if (*end == ',' && isdigit((unsigned char)end[1])) {
        return HT_FAIL(
            error, "\"%.60s\" is ambiguous: write 1.5 for a fraction, 1_500 for thousands", start);
    }
    const char *word = skip_spaces(end);
    const unit *suffix = find_unit(type, word, word_length(word));
    if (suffix) {
        end = word + word_length(word);
    }
    if (*end && *end != ',' && skip_spaces(end) == end) {
        return HT_FAIL(error, "expected %s, not \"%.60s\"", example(type), start);
    }
    const char *fault = evaluate(number, suffix, type, value);
    *cursor = skip_spaces(end);
    return !fault ||
           HT_FAIL(error, "\"%.*s\" %s", (int)(end - start < 60 ? end - start : 60), start, fault);
}

bool ht_quantity_parse(const char *text, uint32_t type, int64_t *value, ht_error *error) {
    const char *cursor = text;
    return ht_quantity_scan(&cursor, type, value, error) &&
           (!*cursor || HT_FAIL(error, "expected %s, not \"%.60s\"", example(type), text));
}

/* In integers, since a double would round a long one. */
static ht_str96 spell_share(int64_t value) {
    const int64_t percent = HT_SHARE_WHOLE / 100;
    int64_t fraction = imaxabs(value % percent);
    int places = 4;
    for (; places && fraction % 10 == 0; places--) {
        fraction /= 10;
    }
    return ht_str96_format("%s%" PRId64 "%s%.*" PRId64 "%%", value < 0 ? "-" : "",
                           imaxabs(value / percent), places ? "." : "", places, fraction);
}

ht_str96 ht_quantity_spell(uint32_t type, int64_t value) {
    if (type == HT_OPTION_SHARE) {
        return spell_share(value);
    }
    for (const unit *each = units; value && each < units + HT_LENGTH(units); each++) {
        const bool is_plain =
            type == HT_OPTION_COUNT || (type == HT_OPTION_BYTES && each->scale == 1);
        if (each->type == type && !is_plain && value % each->scale == 0) {
            return ht_str96_format("%" PRId64 "%.*s", value / each->scale,
                                   (int)strcspn(each->names, " "), each->names);
        }
    }
    return ht_str96_format("%" PRId64, value);
}

static ht_str96 show_scaled(double value, double step, const char *const *names, size_t count) {
    if (isnan(value)) {
        return ht_str96_format("-");
    }
    size_t index = 0;
    for (; index + 1 < count && fabs(value) >= 999.5; index++) {
        value /= step;
    }
    const bool is_whole = index == 0 && value == floor(value);
    const int decimals = is_whole || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    return ht_str96_format("%.*f %s", decimals, value, names[index]);
}

ht_str96 ht_show_bytes(double bytes) {
    static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    return show_scaled(bytes, 1024, names, HT_LENGTH(names));
}

ht_str96 ht_show_ns(double ns) {
    static const char *const names[] = {"ns", "us", "ms", "s"};
    return show_scaled(ns, 1000, names, HT_LENGTH(names));
}

ht_str96 ht_show_share(double fraction) {
    return isnan(fraction) ? ht_str96_format("-") : ht_str96_format("%.1f%%", 100 * fraction);
}

ht_str96 ht_show_count(double count) {
    if (isnan(count)) {
        return ht_str96_format("-");
    }
    const ht_str96 digits = ht_str96_format("%.0f", fabs(count));
    const size_t length = strlen(digits.text);
    ht_str96 result = ht_str96_format("%s", count < -0.5 ? "-" : "");
    for (size_t index = 0; index < length; index++) {
        ht_text_append(result.text, sizeof result.text, "%s%c",
                       index && (length - index) % 3 == 0 ? "," : "", digits.text[index]);
    }
    return result;
}

ht_str96 ht_show_quantity(uint32_t type, double value) {
    switch (type) {
    case HT_OPTION_BYTES:
        return ht_show_bytes(value);
    case HT_OPTION_TIME:
        return ht_show_ns(value);
    case HT_OPTION_SHARE:
        return ht_show_share(value);
    default:
        return ht_show_count(value);
    }
}
