#include "harness/measure/micro/flags.h"

#include "base/os/clock.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Odd positions are true. */
#define SWITCH "false|true|no|yes|0|1|off|on"
#define FORMATS "console|json|csv"

/* Those from REPETITIONS on go to Google Benchmark. */
enum { FILTER, LIST, MIN_TIME, FORMAT, OUT, OUT_FORMAT, COLOUR, REPETITIONS, CONTEXT };

static const ht_option known[] = {
    [FILTER] = {.name = "--benchmark_filter", .type = HT_OPTION_TEXT},
    [LIST] = {.name = "--benchmark_list_tests",
              .type = HT_OPTION_CHOICE,
              .preset = "true",
              .words = SWITCH},
    [MIN_TIME] = {.name = "--benchmark_min_time", .type = HT_OPTION_TEXT},
    [FORMAT] = {.name = "--benchmark_format", .type = HT_OPTION_CHOICE, .words = FORMATS},
    [OUT] = {.name = "--benchmark_out", .type = HT_OPTION_TEXT},
    [OUT_FORMAT] = {.name = "--benchmark_out_format", .type = HT_OPTION_CHOICE, .words = FORMATS},
    [COLOUR] = {.name = "--benchmark_color", .type = HT_OPTION_CHOICE, .words = SWITCH "|auto"},
    [REPETITIONS] = {.name = "--benchmark_repetitions",
                     .type = HT_OPTION_COUNT,
                     .min = 1,
                     .max = 10000},
    [CONTEXT] = {.name = "--benchmark_context", .type = HT_OPTION_TEXT},
    {.name = "--benchmark_enable_random_interleaving",
     .type = HT_OPTION_CHOICE,
     .preset = "true",
     .words = SWITCH},
    {.name = "--benchmark_report_aggregates_only",
     .type = HT_OPTION_CHOICE,
     .preset = "true",
     .words = SWITCH},
    {.name = "--benchmark_display_aggregates_only",
     .type = HT_OPTION_CHOICE,
     .preset = "true",
     .words = SWITCH},
    {.name = "--benchmark_counters_tabular",
     .type = HT_OPTION_CHOICE,
     .preset = "true",
     .words = SWITCH},
    {.name = "--benchmark_time_unit", .type = HT_OPTION_CHOICE, .words = "ns|us|ms|s"},
    {0},
};

/* Seconds ("0.5"), a time ("0.5s", "20ms"), or iterations ("1000x"). */
static bool read_min_time(ht_suite *suite, const char *text, ht_error *error) {
    const bool is_count = ht_text_ends_with(text, "x");
    const bool is_bare = text[strspn(text, "0123456789.")] == '\0';
    const ht_option option = {.type = is_count ? HT_OPTION_COUNT : HT_OPTION_TIME,
                              .min = 1,
                              .max = is_count ? 1000000000 : (int64_t)(3600 * HT_SECOND_NS)};
    char *spelt = ht_format("%.*s%s", (int)strlen(text) - is_count, text, is_bare ? "s" : "");
    ht_parsed parsed;
    const bool is_valid = ht_option_parse(&option, spelt, NULL, &parsed, error);
    free(spelt);
    if (is_valid) {
        suite->iterations = is_count ? (uint64_t)parsed.number : 0;
        suite->min_time_ns = (uint64_t)parsed.number;
    }
    return is_valid;
}

static bool is_context(const char *text) {
    ht_texts pairs = {0};
    ht_texts_split(&pairs, text, ',');
    bool is_valid = true;
    for (size_t index = 0; index < pairs.count; index++) {
        const char *sign = strchr(pairs.items[index], '=');
        is_valid = is_valid && sign && !strchr(sign + 1, '=');
    }
    ht_texts_free(&pairs);
    return is_valid;
}

static bool apply(ht_session *session, const ht_option *flag, const char *value,
                  ht_micro_choices *choices, ht_error *error) {
    ht_shim_output *output = &session->suite->output;
    ht_parsed parsed;
    if (!ht_option_parse(flag, value, NULL, &parsed, error)) {
        return false;
    }
    switch (flag - known) {
    case FILTER:
        return true;
    case LIST:
        choices->lists_only = parsed.number % 2;
        return true;
    case MIN_TIME:
        return read_min_time(session->suite, value, error);
    case FORMAT:
        output->display_format = (ht_shim_format)parsed.number;
        return true;
    case OUT:
        choices->out_path = *value ? value : NULL;
        output->has_file = *value;
        return true;
    case OUT_FORMAT:
        output->file_format = (ht_shim_format)parsed.number;
        return true;
    case COLOUR:
        output->has_colour =
            ht_text_equal(parsed.text, "auto") ? isatty(STDOUT_FILENO) : parsed.number % 2;
        return true;
    default:
        ht_texts_add(&session->flags, "%s=%s", flag->name, parsed.text);
        return flag != &known[CONTEXT] || is_context(value) ||
               HT_FAIL(error, "it takes KEY=VALUE,...");
    }
}

/* Google Benchmark would match against names with its own suffixes, where "/1000$" finds nothing.
 */
static bool keep_matches(ht_suite *suite, const char *filter, ht_error *error) {
    const bool is_negative = *filter == '-';
    const char *pattern = !*filter || ht_text_equal(filter, "all") ? "." : filter + is_negative;
    regex_t expression;
    const int code = regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB);
    if (code != 0) {
        ht_str96 cause;
        regerror(code, &expression, cause.text, sizeof cause.text);
        return HT_FAIL(error, "--benchmark_filter: \"%s\": %s", filter, cause.text);
    }
    size_t kept = 0;
    for (size_t index = 0; index < suite->benchmark_count; index++) {
        if ((regexec(&expression, suite->benchmarks[index].name, 0, NULL, 0) == 0) != is_negative) {
            suite->benchmarks[kept++] = suite->benchmarks[index];
        }
    }
    regfree(&expression);
    suite->benchmark_count = kept;
    return kept > 0 ||
           HT_FAIL(error, "no benchmark matches \"%s\"; --benchmark_list_tests names them", filter);
}

static const ht_option *find_flag(const char *word, ht_error *error) {
    const ht_str96 name = ht_str96_format("%.*s", (int)strcspn(word, "="), word);
    const ht_option *flag = ht_option_named(known, name.text);
    if (!flag) {
        ht_guess guess = {.typed = name.text};
        ht_guess_offer(&guess, "--backend");
        ht_guess_offer(&guess, "--live");
        ht_guess_offer(&guess, "--size");
        ht_option_offer_all(known, &guess);
        ht_error_set(error, "micro has no flag \"%s\"%s", name.text, ht_guess_hint(&guess));
    }
    return flag;
}

bool ht_micro_read_flags(ht_session *session, const ht_texts *flags, ht_micro_choices *choices,
                         ht_error *error) {
    const char *filter = "";
    for (size_t index = 0; index < flags->count; index++) {
        const ht_option *flag = find_flag(flags->items[index], error);
        if (!flag) {
            return false;
        }
        const char *sign = strchr(flags->items[index], '=');
        const char *value = sign ? sign + 1 : flag->preset;
        if (!value) {
            return HT_FAIL(error, "%s needs a value, after \"=\"", flag->name);
        }
        if (!apply(session, flag, value, choices, error)) {
            return HT_FAIL_IN(error, "%s", flag->name);
        }
        filter = flag == &known[FILTER] ? value : filter;
    }
    return keep_matches(session->suite, filter, error);
}
