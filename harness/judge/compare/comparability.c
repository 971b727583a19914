#include "harness/judge/compare/comparability.h"
#include "harness/run/store/fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char instructions[] = "instructions";
static const char malloc_figures[] = "instructions, and the mallocs' RSS and accounting,";

static const struct {
    const char *key;
    const char *name;
    unsigned difference;
    const char *affected;
} surroundings[] = {
    {"compiler", "compiler", HT_OTHER_CODE, instructions},
    {"flags", "set of compiler flags", HT_OTHER_CODE, instructions},
    {"architecture", "architecture", HT_OTHER_CODE, instructions},
    {"libc", "C library", HT_OTHER_MALLOC, malloc_figures},
    {"page_bytes", "page size", HT_OTHER_PAGES,
     "footprints and RSS, with the fractions made from them,"},
};

static char *spell(const ht_pair *value) {
    return value && value->text             ? ht_format("\"%s\"", value->text)
           : value && !isnan(value->number) ? ht_format("%.15g", value->number)
                                            : ht_duplicate("unset");
}

static char *spell_change(const ht_pair *base, const ht_pair *next) {
    char *before = spell(base);
    char *after = spell(next);
    char *change = ht_format("from %s to %s", before, after);
    free(before);
    free(after);
    return change;
}

static ht_pairs surroundings_of(const ht_run *run) {
    ht_pairs facts = ht_machine_pairs(&run->machine);
    ht_pairs_add(&facts, "compiler", run->build.compiler, NAN);
    ht_pairs_add(&facts, "flags", run->build.flags, NAN);
    return facts;
}

unsigned ht_runs_differ(const ht_run *base, const ht_run *next, ht_texts *notes) {
    ht_pairs facts[] = {surroundings_of(base), surroundings_of(next)};
    unsigned differences = 0;
    for (size_t index = 0; index < HT_LENGTH(surroundings); index++) {
        const ht_pair *before = ht_pairs_find(&facts[0], surroundings[index].key);
        const ht_pair *after = ht_pairs_find(&facts[1], surroundings[index].key);
        if (!ht_have_same_value(before, after)) {
            char *change = spell_change(before, after);
            ht_texts_add(notes, "The %s changed %s, so %s are set aside.", surroundings[index].name,
                         change, surroundings[index].affected);
            free(change);
            differences |= surroundings[index].difference;
        }
    }
    ht_pairs_free(&facts[0]);
    ht_pairs_free(&facts[1]);
    return differences;
}

/* One thing that is known of a case's malloc, in both runs. */
typedef struct {
    const char *key;
    char *before;
    char *after;
} malloc_fact;

#define MALLOC_FACT(name) ((malloc_fact){#name, base->name, next->name})

/* Older runs record neither a version nor a build id. */
static bool both_tell_apart(malloc_fact fact) {
    return *fact.before && *fact.after && !ht_text_equal(fact.before, fact.after);
}

static bool has_own_library(const ht_case *measured) {
    return *ht_pairs_text(&measured->options, "lib") != '\0';
}

static void note_malloc_change(const ht_case *base, malloc_fact fact, const char *consequence,
                               ht_texts *notes) {
    char *change = spell_change(&(ht_pair){NULL, *fact.before ? fact.before : NULL, NAN},
                                &(ht_pair){NULL, *fact.after ? fact.after : NULL, NAN});
    ht_texts_add(notes, "%s: %s changed %s, so %s.", base->id, fact.key, change, consequence);
    free(change);
}

/* A library that the user names is the user's work. A distribution rebuilds one version of the C
 * library every few months, and leaves its malloc alone. */
static unsigned malloc_builds_differ(const ht_case *base, const ht_case *next,
                                     const char *set_aside, ht_texts *notes) {
    const bool has_other_version = both_tell_apart(MALLOC_FACT(malloc_version));
    const malloc_fact fact =
        has_other_version ? MALLOC_FACT(malloc_version) : MALLOC_FACT(malloc_build_id);
    if (!both_tell_apart(fact)) {
        return 0;
    }
    if (has_own_library(base) && has_own_library(next)) {
        note_malloc_change(base, fact, "your change to that library is judged", notes);
        return 0;
    }
    if (ht_text_starts_with(base->malloc_library, "libc.so") && !has_other_version) {
        if (!isnan(base->metrics.instructions)) {
            note_malloc_change(base, fact, "its instructions are set aside", notes);
        }
        return HT_OTHER_CODE;
    }
    note_malloc_change(base, fact, set_aside, notes);
    return HT_OTHER_MALLOC;
}

unsigned ht_cases_differ(const ht_case *base, const ht_case *next, ht_texts *notes) {
    const malloc_fact facts[] = {MALLOC_FACT(malloc_library), MALLOC_FACT(malloc_system_conf)};
    const char *set_aside = base->is_exact && next->is_exact
                                ? "its instructions are set aside"
                                : "its instructions, RSS and accounting are set aside";
    for (size_t index = 0; index < HT_LENGTH(facts); index++) {
        if (!ht_text_equal(facts[index].before, facts[index].after)) {
            note_malloc_change(base, facts[index], set_aside, notes);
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
static void list_change(char **list, const char *key, const ht_pair *base, const ht_pair *next) {
    char *change = spell_change(base, next);
    ht_append(list, "%s%s %s", *list ? "; " : "", key, change);
    free(change);
}

/* The keys whose values differ, or that only one has. They belong to the two lists. */
static const char **differing_keys(const ht_pairs *base, const ht_pairs *next) {
    const char **keys = ht_allocate(base->count + next->count + 1, sizeof(const char *));
    size_t count = 0;
    for (size_t index = 0; index < base->count; index++) {
        if (!ht_have_same_value(&base->items[index], ht_pairs_find(next, base->items[index].key))) {
            keys[count++] = base->items[index].key;
        }
    }
    for (size_t index = 0; index < next->count; index++) {
        if (!ht_pairs_find(base, next->items[index].key)) {
            keys[count++] = next->items[index].key;
        }
    }
    return keys;
}

typedef enum { HARMLESS, IN_ONE_RUN, CHANGED } setting_difference;

static setting_difference classify_setting(const ht_scenario *base, const ht_scenario *next,
                                           const char *key) {
    if (ht_text_equal(key, "title") || ht_text_equal(key, "folder") ||
        ht_text_equal(key, "executable") || ht_text_starts_with(key, "budget.")) {
        return HARMLESS;
    }
    const char *checksum = base->checksum;
    const bool is_same_work = *checksum && ht_text_equal(checksum, next->checksum);
    const bool is_in_both =
        ht_pairs_find(&base->settings, key) && ht_pairs_find(&next->settings, key);
    return is_same_work && !is_in_both ? IN_ONE_RUN : CHANGED;
}

const char *ht_differing_setting(const ht_scenario *base, const ht_scenario *next) {
    const char **keys = differing_keys(&base->settings, &next->settings);
    size_t index = 0;
    while (keys[index] && classify_setting(base, next, keys[index]) != CHANGED) {
        index++;
    }
    const char *key = keys[index];
    free((void *)keys);
    return key;
}

char *ht_scenarios_differ(const ht_scenario *base, const ht_scenario *next, ht_texts *notes) {
    const char **keys = differing_keys(&base->settings, &next->settings);
    char *changed = NULL;
    char *lone = NULL;
    for (const char **key = keys; *key; key++) {
        const setting_difference difference = classify_setting(base, next, *key);
        if (difference != HARMLESS) {
            list_change(difference == CHANGED ? &changed : &lone, *key,
                        ht_pairs_find(&base->settings, *key), ht_pairs_find(&next->settings, *key));
        }
    }
    if (lone && !changed) {
        ht_texts_add(notes, "%s: the work is the same, but only one run has some settings: %s.",
                     base->key, lone);
    }
    free(lone);
    free((void *)keys);
    return changed;
}

static bool was_typed(const ht_case *measured, const char *option) {
    const char *options = strchr(measured->backend, ':');
    return options && strcasestr(options, option);
}

char *ht_options_differ(const ht_case *base, const ht_case *next) {
    const ht_pairs *before = &base->options;
    const ht_pairs *after = &next->options;
    const char **keys = differing_keys(before, after);
    char *changed = NULL;
    for (const char **key = keys; *key; key++) {
        const ht_pair *one = ht_pairs_find(before, *key);
        const ht_pair *other = ht_pairs_find(after, *key);
        if ((one && other) || was_typed(one ? base : next, *key)) {
            list_change(&changed, *key, one, other);
        }
    }
    free((void *)keys);
    return changed;
}
