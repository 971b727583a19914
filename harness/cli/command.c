#include "harness/cli/command.h"

#include "base/formats/terminal.h"
#include "base/formats/text_table.h"
#include "base/formats/words.h"
#include "base/quantity.h"
#include "harness/program/executable.h"

#include <stdlib.h>
#include <string.h>

static const ht_flag *find_flag(const ht_flag *flags, const char *word, size_t length) {
    for (; flags && flags->name; flags++) {
        const bool is_long = word[1] == '-' && length == 2 + strlen(flags->name) &&
                             ht_text_starts_with(word + 2, flags->name);
        if (is_long || (flags->letter && word[1] == flags->letter)) {
            return flags;
        }
    }
    return NULL;
}

static bool fail_as_unknown(const ht_cli_command *command, const char *word, ht_error *error) {
    const ht_str96 typed = ht_str96_format("%.*s", (int)strcspn(word, "="), word);
    ht_guess guess = {.typed = typed.text};
    for (const ht_flag *flag = command->flags; flag && flag->name; flag++) {
        ht_guess_offer(&guess, ht_str96_format("--%s", flag->name).text);
    }
    return HT_FAIL(error, "%s has no flag \"%s\"%s", command->name, typed.text,
                   ht_guess_hint(&guess));
}

/* Takes the flag at `*words`, and moves on to its value if that is the next word. */
static bool take_flag(ht_arguments *arguments, char ***words, ht_error *error) {
    const char *word = **words;
    const size_t length = word[1] == '-' ? strcspn(word, "=") : 2;
    const ht_flag *flag = find_flag(arguments->command->flags, word, length);
    if (!flag && arguments->command->passes_flags_on) {
        ht_texts_add(&arguments->unknown_flags, "%s", word);
        return true;
    }
    if (!flag) {
        return fail_as_unknown(arguments->command, word, error);
    }
    const char *value = word[length] ? word + length + (word[length] == '=') : NULL;
    if (value && !flag->value) {
        return HT_FAIL(error, "--%s takes no value", flag->name);
    }
    if (!value && flag->value && !(value = *++*words)) {
        return HT_FAIL(error, "--%s needs a value: %s", flag->name, flag->value);
    }
    ht_texts_add(&arguments->values[flag - arguments->command->flags], "%s", value ? value : "");
    return true;
}

bool ht_arguments_parse(ht_arguments *arguments, char **words, bool *wants_help, ht_error *error) {
    const ht_cli_command *command = arguments->command;
    for (bool takes_flags = true; *words && !*wants_help; words++) {
        if (!takes_flags || **words != '-' || !(*words)[1]) {
            ht_texts_add(&arguments->words, "%s", *words);
            arguments->first_after_dashes += takes_flags;
        } else if (ht_text_equal(*words, "--")) {
            takes_flags = false;
        } else if (ht_text_equal(*words, "--help") || ht_text_equal(*words, "-h")) {
            *wants_help = true;
        } else if (!take_flag(arguments, &words, error)) {
            return false;
        }
    }
    const size_t count = arguments->words.count;
    return *wants_help || (count >= command->least_words && count <= command->most_words) ||
           HT_FAIL(error, "too %s arguments; usage: heaptick %s %s",
                   count < command->least_words ? "few" : "many", command->name, command->usage);
}

void ht_arguments_free(ht_arguments *arguments) {
    ht_texts_free(&arguments->words);
    ht_texts_free(&arguments->unknown_flags);
    for (size_t index = 0; index < HT_FLAGS_MAX; index++) {
        ht_texts_free(&arguments->values[index]);
    }
}

void ht_print_help(const ht_cli_command *command) {
    printf("usage: heaptick %s %s\n\n%s\n", command->name, command->usage, command->summary);
    ht_text_table table = ht_text_table_make("ll", "flag|meaning");
    for (const ht_flag *flag = command->flags; flag && flag->name; flag++) {
        const ht_str96 letter = ht_str96_format(flag->letter ? "-%c, " : "    ", flag->letter);
        ht_text_table_add(&table, "%s--%s %s", letter.text, flag->name,
                          flag->value ? flag->value : "");
        ht_text_table_add(&table, "%s", flag->help);
    }
    if (ht_text_table_rows(&table)) {
        putchar('\n');
        ht_text_table_print(&table, stdout);
    }
    ht_text_table_free(&table);
}

const ht_texts *ht_flag_values(const ht_arguments *arguments, const char *name) {
    static const ht_texts none;
    for (const ht_flag *flag = arguments->command->flags; flag && flag->name; flag++) {
        if (ht_text_equal(flag->name, name)) {
            return &arguments->values[flag - arguments->command->flags];
        }
    }
    return &none;
}

const char *ht_flag_text(const ht_arguments *arguments, const char *name) {
    const ht_texts *values = ht_flag_values(arguments, name);
    return values->count ? values->items[values->count - 1] : NULL;
}

void ht_flag_list(const ht_arguments *arguments, const char *name, ht_texts *items) {
    const ht_texts *values = ht_flag_values(arguments, name);
    for (size_t index = 0; index < values->count; index++) {
        if (ht_text_equal(name, "backend")) {
            ht_spec_split_list(values->items[index], items);
        } else {
            ht_texts_split(items, values->items[index], ',');
        }
    }
}

bool ht_flag_number(const ht_arguments *arguments, const char *name, uint32_t type, int64_t min,
                    int64_t max, uint64_t *value, ht_error *error) {
    const ht_option option = {.type = type, .min = min, .max = max};
    const char *text = ht_flag_text(arguments, name);
    ht_parsed parsed;
    if (!text) {
        return true;
    }
    if (!ht_option_parse(&option, text, NULL, &parsed, error)) {
        return HT_FAIL_IN(error, "--%s", name);
    }
    *value = (uint64_t)parsed.number;
    return true;
}

bool ht_flag_choices(const ht_arguments *arguments, const char *name, const char *words,
                     unsigned *bits, ht_error *error) {
    const ht_option option = {.type = HT_OPTION_CHOICE, .words = words};
    ht_texts chosen = {0};
    ht_flag_list(arguments, name, &chosen);
    bool is_valid = true;
    for (size_t index = 0; is_valid && index < chosen.count; index++) {
        ht_parsed parsed;
        is_valid = ht_option_parse(&option, chosen.items[index], NULL, &parsed, error);
        *bits |= is_valid ? 1U << parsed.number : 0;
    }
    ht_texts_free(&chosen);
    return is_valid || HT_FAIL_IN(error, "--%s", name);
}

int ht_print_error(int code, const ht_error *error) {
    fflush(stdout);
    fprintf(stderr, "heaptick: %s\n", ht_is_interrupted() ? "interrupted" : error->text);
    return ht_is_interrupted() ? HT_EXIT_INTERRUPTED : error->is_bad_input ? HT_EXIT_USAGE : code;
}

void ht_print_messages(const char *kind, const ht_texts *lines) {
    for (size_t index = 0; index < lines->count; index++) {
        ht_error line;
        ht_error_set(&line, "%s", lines->items[index]);
        fprintf(stderr, "heaptick: %s%s:%s %s\n", ht_ansi_code(stderr, HT_YELLOW), kind,
                ht_ansi_code(stderr, HT_PLAIN), line.text);
    }
}

static bool read_end(const char *text, int64_t least, size_t *end, ht_error *error) {
    int64_t number = 0;
    const bool is_read =
        !*text || (ht_quantity_parse(text, HT_OPTION_COUNT, &number, error) && number >= least);
    *end = (size_t)number;
    return is_read;
}

bool ht_flag_range(const ht_arguments *arguments, const char *name, int64_t least, size_t *first,
                   size_t *last, ht_error *error) {
    const char *range = ht_flag_text(arguments, name);
    if (!range) {
        return true;
    }
    ht_texts ends = {0};
    ht_texts_split(&ends, range, '-');
    const bool is_valid = ends.count == 2 && read_end(ends.items[0], least, first, error) &&
                          read_end(ends.items[1], 1, last, error) && (!*last || *first <= *last);
    ht_texts_free(&ends);
    return is_valid ||
           HT_FAIL(
               error,
               "--%s: expected FIRST-LAST in order, such as 100-500, not \"%s\"; %s count from %d",
               name, range, name, (int)least);
}

bool ht_flag_timeout(const ht_arguments *arguments, uint64_t *timeout_ns, ht_error *error) {
    return ht_flag_number(arguments, "timeout", HT_OPTION_TIME, 1000000,
                          (int64_t)3600000000000 * 1000, timeout_ns, error);
}

bool ht_read_scenario_flags(const ht_arguments *arguments, ht_request *request, ht_limits *limits,
                            ht_error *error) {
    static const char *const shortcuts[] = {"ticks", "seed", "tick-on", "duration"};
    const ht_texts *assignments = ht_flag_values(arguments, "set");
    for (size_t index = 0; index < assignments->count; index++) {
        ht_request_set(request, assignments->items[index], "--set", assignments->items[index]);
    }
    for (size_t index = 0; index < HT_LENGTH(shortcuts); index++) {
        const char *value = ht_flag_text(arguments, shortcuts[index]);
        if (value) {
            char *assignment = ht_format("%s=%s", shortcuts[index], value);
            ht_request_set(request, assignment, ht_str96_format("--%s", shortcuts[index]).text,
                           value);
            free(assignment);
        }
    }
    return ht_flag_number(arguments, "max-memory", HT_OPTION_BYTES, 4096, (int64_t)1 << 50,
                          &limits->most_bytes, error) &&
           ht_flag_timeout(arguments, &limits->timeout_ns, error);
}

bool ht_has_command(const ht_arguments *arguments) {
    const ht_texts *words = &arguments->words;
    const size_t first = arguments->first_after_dashes;
    return first < words->count && !ht_builtin_scenario_text(words->items[first]) &&
           ht_is_program(words->items[first]);
}

void ht_read_scenarios(const ht_arguments *arguments, size_t count, ht_request *request) {
    ht_texts_add_all(&request->scenarios, &(ht_texts){arguments->words.items, count});
    if (!ht_has_command(arguments)) {
        return;
    }
    char *command = ht_words_join(arguments->words.items + arguments->first_after_dashes);
    char *source = ht_format(HT_COMMAND_SOURCE "%s", command);
    if (count) {
        ht_request_set(request, source, "--", command);
    } else {
        ht_texts_add(&request->scenarios, "%s", source);
    }
    free(source);
    free(command);
}
