#include "traces/sites/site_pattern.h"

#include "traces/sites/function_name.h"

#include <ctype.h>
#include <stdlib.h>

static char *whole_name(const ht_stack_frame *frame) {
    if (*frame->file) {
        return ht_format("%s at %s:%u", frame->function, frame->file, frame->line);
    }
    return *frame->module ? ht_format("%s at %s", frame->function, frame->module)
                          : ht_duplicate(frame->function);
}

char *ht_site_spell(const ht_stack_frame *frame) {
    char *name = whole_name(frame);
    char *spelt = ht_duplicate("");
    for (const char *letter = name; *letter;) {
        const bool is_at_edge = letter == name || !letter[1];
        /* A scenario's reader takes a no-break space for a plain one, and a curly quote for one. */
        const size_t escaped = ht_text_starts_with(letter, "\xC2\xA0") ? 2
                               : ht_text_starts_with(letter, "\xE2\x80\x9C")
                                   ? 3
                                   : strchr("#;\"'\\", *letter) || (is_at_edge && *letter == ' ');
        for (size_t index = 0; index < escaped; index++) {
            ht_append(&spelt, "\\x%02x", (unsigned char)*letter++);
        }
        if (!escaped) {
            ht_append(&spelt, "%c", *letter++);
        }
    }
    free(name);
    return spelt;
}

/* For fnmatch, each byte that was given by its number gets a backslash. */
static char *unescape(const char *pattern, bool is_for_fnmatch) {
    char *text = ht_allocate(strlen(pattern) + 1, 1);
    for (char *to = text; *pattern; to++) {
        if (ht_text_starts_with(pattern, "\\x") && isxdigit((unsigned char)pattern[2]) &&
            isxdigit((unsigned char)pattern[3])) {
            *to = '\\';
            to += is_for_fnmatch;
            *to = (char)strtol((char[]){pattern[2], pattern[3], '\0'}, NULL, 16);
            pattern += strlen("\\xNN");
        } else {
            *to = *pattern++;
        }
    }
    return text;
}

static bool names_function(const char *pattern, const ht_stack_frame *frame) {
    char *plain = ht_name_without_template_arguments(frame->function);
    const bool is_so = ht_matches_a_tail(pattern, frame->function, "::") ||
                       ht_matches_a_tail(pattern, plain, "::");
    free(plain);
    return is_so;
}

/* Without a dot or a slash, "draw*" would take in every function of draw.cc. */
static bool names_place(const char *pattern, const ht_stack_frame *frame) {
    char *with_line = ht_format("%s:%u", frame->file, frame->line);
    const bool is_so =
        strpbrk(pattern, "./") &&
        (*frame->file ? ht_matches_a_tail(pattern, frame->file, "/") ||
                            ht_matches_a_tail(pattern, with_line, "/")
                      : *frame->module && ht_matches_a_tail(pattern, frame->module, "/"));
    free(with_line);
    return is_so;
}

static bool names_both(const char *pattern, const char *before, const char *after,
                       const ht_stack_frame *frame) {
    const char *middle = strstr(pattern, before);
    if (!middle || !ht_text_ends_with(middle + strlen(before), after)) {
        return false;
    }
    const char *rest = middle + strlen(before);
    char *function = ht_format("%.*s", (int)(middle - pattern), pattern);
    char *place = ht_format("%.*s", (int)(strlen(rest) - strlen(after)), rest);
    const bool is_so = names_function(function, frame) && names_place(place, frame);
    free(function);
    free(place);
    return is_so;
}

typedef enum { BY_WHOLE_NAME, BY_WHOLE_FUNCTION, LOOSELY, CLOSENESS_COUNT } closeness;

static bool names(const char *text, closeness how, const ht_stack_frame *frame) {
    if (how == BY_WHOLE_NAME) {
        char *name = whole_name(frame);
        const bool is_so = ht_text_equal(text, name);
        free(name);
        return is_so;
    }
    return how == BY_WHOLE_FUNCTION
               ? ht_text_equal(text, frame->function)
               : names_function(text, frame) || names_place(text, frame) ||
                     names_both(text, " at ", "", frame) || names_both(text, " (", ")", frame);
}

static bool choose_among(const ht_sites *sites, const char *pattern, closeness how,
                         bool *is_chosen) {
    char *text = unescape(pattern, how == LOOSELY);
    bool *is_named = ht_allocate(sites->count, sizeof *is_named);
    bool has_any = false;
    for (size_t site = 0; site < sites->count; site++) {
        is_named[site] = names(text, how, &sites->items[site].frame);
        has_any |= is_named[site];
    }
    for (size_t stack = 0; has_any && stack < sites->stack_count; stack++) {
        is_chosen[stack] |=
            sites->of_stack[stack] != HT_NO_SITE && is_named[sites->of_stack[stack]];
    }
    free(is_named);
    free(text);
    return has_any;
}

/* Inference goes by a recording's figures, so the next recording may have other wrappers. A pattern
 * therefore always takes the stacks that it would take if none were inferred. */
static bool choose(const ht_sites *sites, const char *pattern, bool *is_chosen) {
    bool has_any = false;
    for (closeness how = 0; how < CLOSENESS_COUNT; how++) {
        has_any = has_any || choose_among(sites, pattern, how, is_chosen);
        if (sites->uninferred && choose_among(sites->uninferred, pattern, how, is_chosen)) {
            return true;
        }
    }
    return has_any;
}

static bool fail_to_match(const ht_sites *sites, const char *pattern, ht_error *error) {
    ht_guess guess = {.typed = pattern};
    for (const ht_site *site = sites->items; site < sites->items + sites->count; site++) {
        const ht_stack_frame *frame = &site->frame;
        char *plain = ht_name_without_template_arguments(frame->function);
        const char *scope_end = strrchr(plain, ':');
        ht_guess_offer(&guess, plain);
        ht_guess_offer(&guess, scope_end ? scope_end + 1 : plain);
        if (*frame->file) {
            const char *file = basename(frame->file);
            const ht_str96 place = ht_str96_format("%s:%u", file, frame->line);
            ht_guess_offer(&guess, strchr(pattern, ':') ? place.text : file);
            ht_guess_offer(&guess, ht_str96_format("%s at %s", plain, place.text).text);
        }
        free(plain);
    }
    const char *hint = ht_guess_hint(&guess);
    return HT_FAIL(error, "no site of the trace matches \"%.200s\"%s", pattern,
                   *hint ? hint : "; \"heaptick trace\" lists them");
}

bool ht_sites_choose(const ht_sites *sites, const char *pattern, bool *is_chosen, ht_error *error) {
    if (choose(sites, pattern, is_chosen)) {
        return true;
    }
    ht_texts parts = {0};
    ht_texts_split(&parts, pattern, strchr(pattern, '<') ? '\n' : ',');
    bool is_matched = parts.count || fail_to_match(sites, pattern, error);
    for (size_t index = 0; is_matched && index < parts.count; index++) {
        is_matched = choose(sites, parts.items[index], is_chosen) ||
                     fail_to_match(sites, parts.items[index], error);
    }
    ht_texts_free(&parts);
    return is_matched;
}
