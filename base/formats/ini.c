#include "base/formats/ini.h"

#include "base/formats/encoding.h"
#include "base/formats/words.h"
#include "base/memory.h"
#include "base/os/files.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_SECTION_NAME = 80 };

/* Text copied from a web page has no-break spaces where spaces were typed. */
static void plain_spaces(char *text) {
    char *to = text;
    for (; *text; text++) {
        const bool is_no_break = ht_text_starts_with(text, HT_NO_BREAK_SPACE);
        *to++ = (char)(is_no_break ? ' ' : *text);
        text += is_no_break;
    }
    *to = '\0';
}

/* Cuts spaces of both kinds from the ends, in place. Those inside a command are its arguments'. */
static char *trim_command(char *text) {
    const size_t length = strlen(HT_NO_BREAK_SPACE);
    text = ht_text_trim(text);
    while (ht_text_starts_with(text, HT_NO_BREAK_SPACE)) {
        text = ht_text_trim(text + length);
    }
    while (ht_text_ends_with(text, HT_NO_BREAK_SPACE)) {
        text[strlen(text) - length] = '\0';
        text = ht_text_trim(text);
    }
    return text;
}

static bool starts_comment(const char *text) {
    return *text == '#' || *text == ';';
}

static bool is_blank(const char *text) {
    text += strspn(text, " \t");
    return !*text || starts_comment(text) || ht_text_starts_with(text, "//");
}

/* Takes off a value's quotes, or else its comment. Inside a value a comment needs a space before
 * it, so that "C#" stays whole. */
static char *bare_value(char *text) {
    static const char *const quotes[][2] = {
        {"\"", "\""}, {"'", "'"}, {"\xE2\x80\x9C", "\xE2\x80\x9D"}};
    text = ht_text_trim(text);
    for (size_t kind = 0; kind < HT_LENGTH(quotes); kind++) {
        const size_t length = strlen(quotes[kind][0]);
        const bool is_quoted = ht_text_starts_with(text, quotes[kind][0]);
        char *end = text;
        while (is_quoted && (end = strstr(end + length, quotes[kind][1]))) {
            if (is_blank(end + length)) {
                *end = '\0';
                return text + length;
            }
        }
    }
    for (char *letter = text; *letter; letter++) {
        if (starts_comment(letter) && (letter == text || isspace((unsigned char)letter[-1]))) {
            *letter = '\0';
            break;
        }
    }
    return ht_text_trim(text);
}

static bool check_section_name(const char *name, ht_error *error) {
    return (strlen(name) <= LONGEST_SECTION_NAME && ht_text_is_printable(name)) ||
           HT_FAIL(error, "a section's name must be UTF-8 text of at most %d bytes",
                   LONGEST_SECTION_NAME);
}

static void lower_case(char *text) {
    for (; *text; text++) {
        *text = (char)tolower((unsigned char)*text);
    }
}

static bool parse_header(ht_settings *settings, char *line, ht_origin origin, ht_error *error) {
    char *end = strchr(line, ']');
    while (end && !is_blank(end + 1)) {
        end = strchr(end + 1, ']');
    }
    if (!end) {
        return HT_FAIL(error, "a section's header must end with \"]\"");
    }
    *end = '\0';
    char *rest = ht_text_trim(line + 1);
    char *kind = strsep(&rest, " \t.");
    const char *name = rest ? bare_value(rest) : "";
    lower_case(kind);
    const size_t earlier = ht_section_find(settings, kind, name);
    if (earlier != HT_TOP) {
        return HT_FAIL(error, "[%s%s%s] is repeated from line %u", kind, *name ? " " : "", name,
                       settings->sections[earlier].line);
    }
    return check_section_name(name, error) && ht_section_add(settings, kind, name, origin, error);
}

/* `typed` is a copy of the line, which keeps its no-break spaces. */
static bool parse_line(ht_settings *settings, char *line, char *typed, ht_origin origin,
                       ht_error *error) {
    plain_spaces(line);
    line = ht_text_trim(line);
    if (is_blank(line)) {
        return true;
    }
    if (*line == '[') {
        return parse_header(settings, line, origin, error);
    }
    char *sign = strpbrk(line, "=:");
    if (!sign || sign == line) {
        return HT_FAIL(error, "expected \"key = value\", not \"%.60s\"", line);
    }
    *sign = '\0';
    const char *key = ht_text_trim(line);
    const size_t section = settings->section_count - 1;
    const ht_setting *earlier = ht_setting_find(settings, section, key);
    if (earlier && !ht_name_equal(key, "site") && !ht_name_equal(key, "wrapper")) {
        return HT_FAIL(error, "\"%.60s\" is repeated from line %u", key, earlier->line);
    }
    /* The quotes in a list of words belong to its words. */
    const char *value = ht_name_equal(key, "command")       ? trim_command(strpbrk(typed, "=:") + 1)
                        : ht_name_equal(key, "environment") ? ht_text_trim(sign + 1)
                                                            : bare_value(sign + 1);
    return ht_setting_add(settings, section, key, value, origin, error);
}

bool ht_ini_parse(ht_settings *settings, const char *bytes, size_t length, const char *source,
                  ht_error *error) {
    ht_settings_init(settings, source);
    char *text = ht_text_from_bytes(bytes, length, error);
    if (!text) {
        return HT_FAIL_IN(error, "%s", source);
    }
    bool is_parsed = true;
    ht_origin origin = {source, 0};
    for (char *line = text; is_parsed && *line;) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        origin.line++;
        line += ht_text_starts_with(line, HT_BYTE_ORDER_MARK) ? strlen(HT_BYTE_ORDER_MARK) : 0;
        char *typed = ht_duplicate(line);
        is_parsed = parse_line(settings, line, typed, origin, error) ||
                    HT_FAIL_IN(error, "%s:%u", source, origin.line);
        free(typed);
        line = next;
    }
    free(text);
    return is_parsed;
}

bool ht_ini_read(ht_settings *settings, const char *path, ht_error *error) {
    size_t length = 0;
    char *bytes = ht_file_read(path, HT_MOST_INI_BYTES, &length, error);
    const bool is_read = bytes && ht_ini_parse(settings, bytes, length, path, error);
    free(bytes);
    return is_read;
}

bool ht_key_path_parse(const char *assignment, ht_key_path *path, ht_error *error) {
    const size_t length = strcspn(assignment, "=");
    char left[sizeof path->key] = "";
    *path = (ht_key_path){0};
    if (!assignment[length] ||
        !ht_text_append(left, sizeof left, "%.*s", (int)length, assignment)) {
        return HT_FAIL(error, "expected KEY=VALUE");
    }
    char *first_dot = strchr(left, '.');
    char *last_dot = strrchr(left, '.');
    ht_text_copy(path->key, sizeof path->key, ht_text_trim(last_dot ? last_dot + 1 : left));
    if (first_dot && last_dot) {
        *first_dot = '\0';
        *last_dot = '\0';
        ht_text_copy(path->kind, sizeof path->kind, ht_text_trim(left));
        ht_text_copy(path->name, sizeof path->name, first_dot == last_dot ? "" : first_dot + 1);
        lower_case(path->kind);
    }
    return check_section_name(path->name, error) &&
           (*path->key || HT_FAIL(error, "expected KEY=VALUE"));
}

char *ht_key_path_join(const char *kind, const char *name, const char *key) {
    char *path = ht_format("%s%s%s%s%s", kind, *kind ? "." : "", name, *name ? "." : "", key);
    lower_case(path);
    return path;
}

bool ht_ini_override(ht_settings *settings, const char *assignment, const char *source,
                     ht_error *error) {
    const ht_origin origin = {source, 0};
    ht_key_path path;
    if (!ht_key_path_parse(assignment, &path, error)) {
        return HT_FAIL_IN(error, "%s", source);
    }
    if (*path.kind && ht_section_find(settings, path.kind, path.name) == HT_TOP &&
        !ht_section_add(settings, path.kind, path.name, origin, error)) {
        return HT_FAIL_IN(error, "%s", source);
    }
    const size_t section = *path.kind ? ht_section_find(settings, path.kind, path.name) : HT_TOP;
    char *value = ht_duplicate(strchr(assignment, '=') + 1);
    const bool is_put =
        ht_setting_put(settings, section, path.key, ht_text_trim(value), origin, error);
    free(value);
    return is_put || HT_FAIL_IN(error, "%s", source);
}
