#include "harness/judge/compare/comparability.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char instructions[] = "instructions";
static const char malloc_figures[] = "instructions, and the mallocs' RSS and accounting,";

static const struct {
    const char *group;
    const char *key;
    const char *name;
    unsigned difference;
    const char *affected;
} surroundings[] = {
    {"build", "compiler", "compiler", HT_OTHER_CODE, instructions},
    {"build", "flags", "set of compiler flags", HT_OTHER_CODE, instructions},
    {"machine", "architecture", "architecture", HT_OTHER_CODE, instructions},
    {"machine", "libc", "C library", HT_OTHER_MALLOC, malloc_figures},
    {"machine", "page_bytes", "page size", HT_OTHER_PAGES,
     "footprints and RSS, with the fractions made from them,"},
};

static bool are_same(const json_t *base, const json_t *next) {
    return base == next || json_equal(base, next);
}

static char *spell(const json_t *value) {
    if (json_is_number(value)) {
        return ht_format("%.15g", json_number_value(value));
    }
    return json_is_string(value) ? ht_format("\"%s\"", json_string_value(value))
                                 : ht_duplicate("unset");
}

static char *spell_change(const json_t *base, const json_t *next) {
    char *before = spell(base);
    char *after = spell(next);
    char *change = ht_format("from %s to %s", before, after);
    free(before);
    free(after);
    return change;
}

unsigned ht_runs_differ(const ht_run *base, const ht_run *next, ht_texts *notes) {
    unsigned differences = 0;
    for (size_t index = 0; index < HT_LENGTH(surroundings); index++) {
        const char *group = surroundings[index].group;
        const char *key = surroundings[index].key;
        const json_t *before = json_object_get(json_object_get(base->json, group), key);
        const json_t *after = json_object_get(json_object_get(next->json, group), key);
        if (!are_same(before, after)) {
            char *change = spell_change(before, after);
            ht_texts_add(notes, "The %s changed %s, so %s are set aside.", surroundings[index].name,
                         change, surroundings[index].affected);
            free(change);
            differences |= surroundings[index].difference;
        }
    }
    return differences;
}

/* Older runs record neither a version nor a build id. */
static bool both_tell_apart(const ht_case *base, const ht_case *next, const char *key) {
    const char *before = ht_json_text(base->json, key);
    const char *after = ht_json_text(next->json, key);
    return *before && *after && !ht_text_equal(before, after);
}

static bool has_own_library(const ht_case *measured) {
    return *ht_json_text(json_object_get(measured->json, "options"), "lib") != '\0';
}

static void note_malloc_change(const ht_case *base, const ht_case *next, const char *key,
                               const char *consequence, ht_texts *notes) {
    char *change = spell_change(json_object_get(base->json, key), json_object_get(next->json, key));
    ht_texts_add(notes, "%s: %s changed %s, so %s.", base->id, key, change, consequence);
    free(change);
}

/* A library that the user names is the user's work. A distribution rebuilds one version of the C
 * library every few months, and leaves its malloc alone. */
static unsigned malloc_builds_differ(const ht_case *base, const ht_case *next,
                                     const char *set_aside, ht_texts *notes) {
    const bool has_other_version = both_tell_apart(base, next, "malloc_version");
    const char *key = has_other_version ? "malloc_version" : "malloc_build_id";
    if (!both_tell_apart(base, next, key)) {
        return 0;
    }
    if (has_own_library(base) && has_own_library(next)) {
        note_malloc_change(base, next, key, "your change to that library is judged", notes);
        return 0;
    }
    if (ht_text_starts_with(ht_json_text(base->json, "malloc_library"), "libc.so") &&
        !has_other_version) {
        if (!isnan(ht_case_metric(base, instructions))) {
            note_malloc_change(base, next, key, "its instructions are set aside", notes);
        }
        return HT_OTHER_CODE;
    }
    note_malloc_change(base, next, key, set_aside, notes);
    return HT_OTHER_MALLOC;
}

unsigned ht_cases_differ(const ht_case *base, const ht_case *next, ht_texts *notes) {
    static const char *const keys[] = {"malloc_library", "malloc_system_conf"};
    const char *set_aside = base->is_exact && next->is_exact
                                ? "its instructions are set aside"
                                : "its instructions, RSS and accounting are set aside";
    for (size_t index = 0; index < HT_LENGTH(keys); index++) {
        if (!ht_text_equal(ht_json_text(base->json, keys[index]),
                           ht_json_text(next->json, keys[index]))) {
            note_malloc_change(base, next, keys[index], set_aside, notes);
            return HT_OTHER_MALLOC;
        }
    }
    return malloc_builds_differ(base, next, set_aside, notes);
}

bool ht_is_set_aside(unsigned differences, const ht_metric *metric, bool is_exact) {
    if (metric->kind == HT_OF_INSTRUCTIONS) {
        return differences & (HT_OTHER_CODE | HT_OTHER_MALLOC);
    }
    const bool is_memory = metric->kind == HT_OF_RSS || metric->kind == HT_OF_ACCOUNTING;
    const bool is_in_pages = metric->kind == HT_OF_RSS || metric->column == HT_FOOTPRINT_BYTES ||
                             metric->column == HT_PEAK_FOOTPRINT_BYTES ||
                             metric->column == HT_FRAGMENTATION;
    return ((differences & HT_OTHER_MALLOC) && is_memory && !is_exact) ||
           ((differences & HT_OTHER_PAGES) && is_in_pages);
}

/* Extends a list, which starts as NULL. */
static void list_change(char **list, const char *key, const json_t *base, const json_t *next) {
    char *change = spell_change(base, next);
    ht_append(list, "%s%s %s", *list ? "; " : "", key, change);
    free(change);
}

/* The keys whose values differ, or that only one has. They belong to the two objects. */
static const char **differing_keys(json_t *base, json_t *next) {
    const char **keys =
        ht_allocate(json_object_size(base) + json_object_size(next) + 1, sizeof(const char *));
    size_t count = 0;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(base, key, value) {
        if (!are_same(value, json_object_get(next, key))) {
            keys[count++] = key;
        }
    }
    json_object_foreach(next, key, value) {
        if (!json_object_get(base, key)) {
            keys[count++] = key;
        }
    }
    keys[count] = NULL;
    return keys;
}

static json_t *settings_of(ht_subject subject) {
    return json_object_get(subject.scenario->json, "settings");
}

typedef enum { HARMLESS, IN_ONE_RUN, CHANGED } setting_difference;

static setting_difference classify_setting(ht_subject base, ht_subject next, const char *key) {
    if (ht_text_equal(key, "title") || ht_text_equal(key, "folder") ||
        ht_text_equal(key, "executable") || ht_text_starts_with(key, "budget.") ||
        ht_is_changed_default(base, next, key)) {
        return HARMLESS;
    }
    const char *checksum = ht_json_text(base.scenario->json, "checksum");
    const bool is_same_work =
        *checksum && ht_text_equal(checksum, ht_json_text(next.scenario->json, "checksum"));
    const bool is_in_both =
        json_object_get(settings_of(base), key) && json_object_get(settings_of(next), key);
    return is_same_work && !is_in_both ? IN_ONE_RUN : CHANGED;
}

const char *ht_differing_setting(ht_subject base, ht_subject next) {
    const char **keys = differing_keys(settings_of(base), settings_of(next));
    size_t index = 0;
    while (keys[index] && classify_setting(base, next, keys[index]) != CHANGED) {
        index++;
    }
    const char *key = keys[index];
    free((void *)keys);
    return key;
}

char *ht_scenarios_differ(ht_subject base, ht_subject next, ht_texts *notes) {
    const char **keys = differing_keys(settings_of(base), settings_of(next));
    char *changed = NULL;
    char *lone = NULL;
    for (const char **key = keys; *key; key++) {
        const setting_difference difference = classify_setting(base, next, *key);
        if (difference != HARMLESS) {
            list_change(difference == CHANGED ? &changed : &lone, *key,
                        json_object_get(settings_of(base), *key),
                        json_object_get(settings_of(next), *key));
        }
    }
    if (lone && !changed) {
        ht_texts_add(notes, "%s: the work is the same, but only one run has some settings: %s.",
                     base.scenario->key, lone);
    }
    free(lone);
    free((void *)keys);
    return changed;
}

static bool was_typed(const ht_case *measured, const char *option) {
    const char *options = strchr(ht_json_text(measured->json, "backend"), ':');
    return options && strcasestr(options, option);
}

char *ht_options_differ(const ht_case *base, const ht_case *next) {
    json_t *before = json_object_get(base->json, "options");
    json_t *after = json_object_get(next->json, "options");
    const char **keys = differing_keys(before, after);
    char *changed = NULL;
    for (const char **key = keys; *key; key++) {
        const json_t *one = json_object_get(before, *key);
        const json_t *other = json_object_get(after, *key);
        if ((one && other) || was_typed(one ? base : next, *key)) {
            list_change(&changed, *key, one, other);
        }
    }
    free((void *)keys);
    return changed;
}
