#include "harness/plan/conf_check.h"

#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/os/process.h"
#include "harness/plan/conf.h"
#include "harness/plan/probe.h"
#include "harness/worker/launch/heap_environment.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LIBRARY_BYTES = 1 << 28 };

static bool fail_as_unknown(ht_guess *name, ht_error *error) {
    return HT_FAIL(error, "this version has no setting \"%s\"%s", name->typed, ht_guess_hint(name));
}

static bool fail_as_bad(const ht_heap_setting *setting, const char *wanted, ht_error *error) {
    return HT_FAIL(error, "%s takes %s, not \"%s\"", setting->name, wanted, setting->value);
}

static bool read_whole(const char *text, int base, uint64_t *number) {
    char *end = NULL;
    errno = 0;
    *number = strtoull(text, &end, base);
    return end != text && !*end && !errno;
}

/* Searches lines of the form "START NAME END VALUE". Returns the name's value, or NULL. */
static const char *find_listed(const char *list, const char *start, const char *end,
                               ht_guess *name) {
    for (const char *line = list; (line = strstr(line, start)); line++) {
        const char *listed = line + strlen(start);
        const size_t length = strcspn(listed, end);
        const ht_str96 known = ht_str96_format("%.*s", (int)length, listed);
        if (ht_name_equal(known.text, name->typed)) {
            return listed + length + strspn(listed + length, end);
        }
        ht_guess_offer(name, known.text);
    }
    return NULL;
}

/* ---- glibc: its loader lists the tunables and their values ---- */

static bool list_tunables(const ht_heap_choice *heap, ht_ending *ending, ht_error *error) {
    Dl_info loader = {0};
    if (!dladdr(dlsym(RTLD_DEFAULT, "_r_debug"), &loader)) {
        return HT_FAIL(error, "cannot find the loader, which lists the tunables");
    }
    ht_heap_choice settings_only = *heap;
    settings_only.library[0] = '\0';
    ht_texts environment = {0};
    ht_environment_add_heap(&environment, &settings_only);
    char *const arguments[] = {(char *)loader.dli_fname, "--list-tunables", NULL};
    const ht_command command = {
        .arguments = arguments, .environment = environment.items, .timeout_ns = 10 * HT_SECOND_NS};
    const bool has_run = ht_process_run(&command, ending, error);
    ht_texts_free(&environment);
    if (has_run && !ht_ended_well(ending)) {
        ht_ending_explain(ending, error);
        return HT_FAIL_IN(error, "%s --list-tunables", loader.dli_fname);
    }
    return has_run;
}

/* The loader takes these values, and malloc then ignores them. */
static void note_ignored_tunable(const ht_heap_setting *setting, uint64_t number, ht_texts *notes) {
    static const struct {
        const char *name;
        uint64_t most;
        const char *when;
    } limits[] = {
        {"glibc.malloc.tcache_count", 65535, "above 65535"},
        {"glibc.malloc.tcache_max", 1032, "above 1032 before glibc 2.42"},
        {"glibc.malloc.mxfast", 160, "above 160"},
        {"glibc.malloc.check", 0, "without libc_malloc_debug.so"},
    };
    for (size_t index = 0; index < HT_LENGTH(limits); index++) {
        if (ht_text_equal(setting->name, limits[index].name) && number > limits[index].most) {
            ht_texts_add(notes, "%s has no effect %s", setting->name, limits[index].when);
        }
    }
}

static bool check_tunable(const ht_heap_setting *setting, const char *list, ht_texts *notes,
                          ht_error *error) {
    const bool is_of_malloc = ht_text_starts_with(setting->name, "glibc.malloc.");
    const char *prefix = is_of_malloc ? "glibc.malloc." : "glibc.";
    ht_guess name = {.typed = setting->name + strlen(prefix)};
    const char *listed = find_listed(list, prefix, ":", &name);
    if (!listed) {
        return fail_as_unknown(&name, error);
    }
    const ht_str96 line = ht_str96_format("%.*s", (int)strcspn(listed, "\n"), listed);
    const char *range = strstr(line.text, "(min");
    uint64_t number = 0;
    if (!range) {
        return true; /* a text */
    }
    if (!read_whole(setting->value, 0, &number) || number != strtoull(line.text, NULL, 0)) {
        return fail_as_bad(setting, ht_str96_format("a whole number %s", range).text, error);
    }
    note_ignored_tunable(setting, number, notes);
    return true;
}

static bool check_glibc(const ht_heap_choice *heap, ht_texts *notes, ht_error *error) {
    ht_ending ending;
    bool is_valid = list_tunables(heap, &ending, error);
    for (size_t index = 0; is_valid && index < heap->setting_count; index++) {
        is_valid = check_tunable(&heap->settings[index], ending.output, notes, error);
    }
    return is_valid;
}

/* ---- jemalloc: it complains as it starts ---- */

static bool check_jemalloc(const ht_heap_choice *heap, ht_error *error) {
    const char *complaint = strstr(ht_probe_backend("malloc", heap)->output, "<jemalloc>: ");
    if (!complaint) {
        return true;
    }
    complaint += strlen("<jemalloc>: ");
    return HT_FAIL(error, "%.*s", (int)strcspn(complaint, "\n"), complaint);
}

/* ---- mimalloc: when verbose, it lists its options and complains of their values ---- */

static bool check_mimalloc_option(const ht_heap_setting *setting, const char *list, ht_texts *notes,
                                  ht_error *error) {
    ht_guess name = {.typed = setting->name + strlen("MIMALLOC_")};
    const bool is_renamed =
        strcasestr(list, ht_str96_format("\"%s\" is deprecated", setting->name).text) != NULL;
    if (!is_renamed && !find_listed(list, "option '", "'", &name)) {
        return fail_as_unknown(&name, error);
    }
    if (strcasestr(list, ht_str96_format("%s has an invalid", setting->name).text)) {
        return fail_as_bad(setting, "a whole number, true or false", error);
    }
    if (ht_text_starts_with(name.typed, "DEPRECATED_")) {
        ht_texts_add(notes, "%s has no effect in this version", setting->name);
    }
    return true;
}

static bool check_mimalloc(const ht_heap_choice *heap, ht_texts *notes, ht_error *error) {
    ht_heap_choice verbose = *heap;
    verbose.must_trim = false;
    verbose.setting_count = 0;
    bool is_valid = ht_conf_add(&verbose, "MIMALLOC_VERBOSE", "1", error);
    for (size_t index = 0; is_valid && index < heap->setting_count; index++) {
        const ht_heap_setting *setting = &heap->settings[index];
        is_valid = ht_text_equal(setting->name, "MIMALLOC_VERBOSE") ||
                   ht_conf_add(&verbose, setting->name, setting->value, error);
    }
    const char *list = ht_probe_backend("malloc", &verbose)->output;
    for (size_t index = 0; is_valid && index < heap->setting_count; index++) {
        is_valid = check_mimalloc_option(&heap->settings[index], list, notes, error);
    }
    return is_valid;
}

/* ---- tcmalloc: it says nothing, but its file holds the name of each variable that it reads ----
 */

static bool is_in_library(const char *bytes, size_t length, ht_guess *name) {
    static const char prefix[] = "TCMALLOC_";
    for (const char *found = bytes;
         (found = memmem(found, length - (size_t)(found - bytes), prefix, sizeof prefix - 1));
         found++) {
        if (ht_text_equal(found, name->typed)) {
            return true;
        }
        ht_guess_offer(name, found);
    }
    return false;
}

static bool contains_any(const char *text, const char *const *words) {
    while (*words && !strstr(text, *words)) {
        words++;
    }
    return *words != NULL;
}

/* It would read "on" as false, and "64M" as 64. */
static bool check_tcmalloc_value(const ht_heap_setting *setting, ht_error *error) {
    static const char *const switches[] = {"_SKIP_",   "_DISABLE_", "_AGGRESSIVE_", "_ABORT_",
                                           "_IGNORE_", "_PRIVATE",  "_OVERRIDE",    NULL};
    static const char *const texts[] = {"_PATH", "_FILE", "_METHOD", NULL};
    static const ht_option truth = {.type = HT_OPTION_CHOICE, .words = "0|1|false|true|no|yes|f|t"};
    if (contains_any(setting->name, switches)) {
        ht_parsed parsed;
        return ht_option_parse(&truth, setting->value, NULL, &parsed, error) ||
               fail_as_bad(setting, "true or false", error);
    }
    if (ht_text_ends_with(setting->name, "_RATE")) {
        char *end = NULL;
        return (strtod(setting->value, &end) >= 0 && !*end) ||
               fail_as_bad(setting, "a number of 0 or more", error);
    }
    uint64_t number = 0;
    return contains_any(setting->name, texts) ||
           (isdigit((unsigned char)*setting->value) && read_whole(setting->value, 10, &number)) ||
           fail_as_bad(setting, "a whole number", error);
}

static bool check_tcmalloc(const ht_heap_choice *heap, const char *library_path, ht_error *error) {
    size_t length = 0;
    char *bytes = ht_file_read(library_path, MOST_LIBRARY_BYTES, &length, error);
    bool is_valid = bytes != NULL;
    for (size_t index = 0; is_valid && index < heap->setting_count; index++) {
        ht_guess name = {.typed = heap->settings[index].name};
        is_valid = is_in_library(bytes, length, &name)
                       ? check_tcmalloc_value(&heap->settings[index], error)
                       : fail_as_unknown(&name, error);
    }
    free(bytes);
    return is_valid;
}

bool ht_conf_check(const ht_heap_choice *heap, const char *library_path, ht_texts *notes,
                   ht_error *error) {
    if (!heap->setting_count) {
        return true;
    }
    if (ht_text_equal(heap->family, "glibc")) {
        return check_glibc(heap, notes, error);
    }
    if (ht_text_equal(heap->family, "jemalloc")) {
        return check_jemalloc(heap, error);
    }
    if (ht_text_equal(heap->family, "mimalloc")) {
        return check_mimalloc(heap, notes, error);
    }
    if (ht_text_equal(heap->family, "tcmalloc")) {
        return check_tcmalloc(heap, library_path, error);
    }
    ht_texts_add(notes, "conf is passed on as environment variables, but heaptick does not know "
                        "this malloc and cannot tell whether they have any effect");
    return true;
}
