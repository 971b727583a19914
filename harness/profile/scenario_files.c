#include "harness/profile/scenario_files.h"

#include "base/embedded.h"
#include "base/quantity.h"
#include "harness/judge/relation.h"
#include "harness/run/metrics.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_ROUTES = 2, MOST_ROUTES = 7, MOST_NAME_BYTES = 32 };

/* A habit with a smaller share of the calls, or of the whole run, cannot save enough to matter. Its
 * share of a run is judged by generous costs, since that run was slowed by the recorder. */
#define LEAST_SHARE 0.01
#define MOST_CALL_NS 200.0
#define MOST_BYTE_NS 0.25

bool ht_check_profile_subject(const ht_scenario_source *subject, ht_error *error) {
    static const char *const taken[] = {"trace", "title", "warmup", "workload", "exit_code"};
    const ht_settings *settings = &subject->settings;
    if (!subject->program.path && !ht_is_replay(&subject->workload_plan)) {
        return HT_FAIL(error, "%s is neither a trace nor a program; put -- before a command",
                       subject->name);
    }
    for (const ht_setting *setting = settings->settings;
         setting < settings->settings + settings->setting_count; setting++) {
        const char *key = ht_settings_text(settings, setting->key);
        const char *kind = ht_section_kind(settings, setting->section);
        bool is_taken = subject->program.path || setting->is_preset ||
                        ht_text_equal(kind, "budget") ||
                        !*ht_settings_text(settings, setting->source);
        for (size_t index = 0; index < HT_LENGTH(taken); index++) {
            is_taken |= setting->section == HT_TOP && ht_text_equal(key, taken[index]);
        }
        if (!is_taken) {
            return HT_FAIL_AT(
                settings, setting->section, key, error,
                "%s: a profile decides how its trace is replayed; use \"heaptick run\" for that",
                key);
        }
        if (ht_text_equal(kind, "budget") && ht_text_equal(key, "instructions")) {
            return HT_FAIL_AT(settings, setting->section, key, error,
                              "a profile counts no instructions");
        }
    }
    return true;
}

/* What the program asks for is known from its trace, and what that costs from its own run. */
static bool is_for_program(const ht_scenario_source *subject, const ht_metric *metric) {
    return subject->program.path && metric->kind != HT_OF_WORK;
}

static void append_budget(char **text, const ht_scenario_source *subject, bool of_program) {
    const size_t section = ht_section_find(&subject->settings, "budget", "");
    const char *heading = "\n[budget]\n";
    for (const ht_metric *metric = ht_metrics; section != HT_TOP && metric->name; metric++) {
        const char *limit = ht_setting_text(&subject->settings, section, metric->name);
        if (*limit && is_for_program(subject, metric) == of_program) {
            ht_append(text, "%s%s = %s\n", heading, metric->name, limit);
            heading = "";
        }
    }
}

bool ht_has_program_budget(const ht_scenario_source *subject) {
    char *text = NULL;
    append_budget(&text, subject, true);
    const bool has_any = text != NULL;
    free(text);
    return has_any;
}

static void append_key(char **text, const char *key, const char *value) {
    if (value && *value) {
        const char *quote = strpbrk(value, " #;\"'") ? "\"" : "";
        ht_append(text, "%s = %s%s%s\n", key, quote, value, quote);
    }
}

/* ---- The replay ---- */

/* The calls that a route would make cheaper or spare; 0 for a habit that is not worth trying. */
static uint64_t promise_of(const ht_profile *profile, const ht_habit *habit, double run_ns) {
    const uint64_t calls = habit->kind == HT_HABIT_RESERVE ? habit->steps : habit->calls;
    const double most_ns = (double)calls * MOST_CALL_NS + (double)habit->bytes * MOST_BYTE_NS;
    const bool may_matter =
        (double)calls >= LEAST_SHARE * (double)(profile->allocations + profile->reallocs) &&
        (profile->has_frames || !(most_ns < LEAST_SHARE * run_ns));
    /* A route cannot tell a site's callers apart. */
    bool is_split = false;
    for (size_t index = 0; ht_is_arena_habit(habit) && index < habit->site_count; index++) {
        is_split |= *profile->sites[habit->sites[index]].frame_callers != 0;
    }
    return (habit->kind <= HT_HABIT_RESERVE || ht_is_arena_habit(habit)) && !is_split &&
                   habit->is_own && may_matter && *profile->sites[habit->sites[0]].selector
               ? calls
               : 0;
}

/* "arena-draw_labels" */
static ht_str96 name_route(const ht_profile *profile, const ht_habit *habit,
                           const ht_pairs *taken) {
    const char *function = profile->sites[habit->sites[0]].place.function;
    const size_t length = strcspn(function, "<(");
    const char *colon = memrchr(function, ':', length);
    const char *start = colon ? colon + 1 : function;
    const size_t kept = (size_t)(function + length - start);
    ht_str96 name = ht_str96_format("%s-%.*s",
                                    habit->kind == HT_HABIT_POOL      ? "pool"
                                    : habit->kind == HT_HABIT_RESERVE ? "reserve"
                                                                      : "arena",
                                    (int)(kept < MOST_NAME_BYTES ? kept : MOST_NAME_BYTES), start);
    for (char *letter = name.text; *letter; letter++) {
        *letter = (char)(isalnum((unsigned char)*letter) || *letter == '_'
                             ? tolower((unsigned char)*letter)
                             : '-');
    }
    while (ht_pairs_find(taken, name.text)) {
        ht_text_append(name.text, sizeof name.text, "-%zu", taken->count + 1);
    }
    return name;
}

static void append_route(char **text, const ht_profile *profile, const ht_habit *habit,
                         const char *name) {
    static const char *const forms[][2] = {
        [HT_HABIT_ARENA] = {"die in the frame of their birth", "backend = arena\nreset = frame"},
        [HT_HABIT_SHARED_ARENA] = {"die in the frame of their birth",
                                   "backend = arena\nreset = frame"},
        [HT_HABIT_SHORT_LIVED] = {"are soon freed", "backend = arena\nreset = never"},
        [HT_HABIT_POOL] = {"are of one size, and come and go", "backend = pool"},
        [HT_HABIT_RESERVE] = {"grow step by step", "reserve = yes"}};
    ht_append(text, "\n# These objects %s. They take %s calls.\n[route %s]\n",
              forms[habit->kind][0], ht_show_count((double)habit->calls).text, name);
    for (size_t index = 0; index < habit->site_count; index++) {
        ht_append(text, "site = %s\n", profile->sites[habit->sites[index]].selector);
    }
    ht_append(text, "%s\n", forms[habit->kind][1]);
}

static bool overlap(const ht_habit *habit, const ht_habit *other) {
    bool has_any = false;
    for (size_t index = 0; !has_any && index < habit->site_count; index++) {
        has_any = ht_habit_has_site(other, habit->sites[index]);
    }
    return has_any;
}

/* An object takes one route only. So a shared arena is tried in place of its parts, and only if
 * none of those is most of it or is to be reserved. */
static bool gives_way(const ht_profile *profile, const ht_habit *habit) {
    bool does = false;
    for (const ht_habit *part = profile->habits;
         habit->kind == HT_HABIT_SHARED_ARENA && part < profile->habits + profile->habit_count;
         part++) {
        does |= part->kind <= HT_HABIT_RESERVE && overlap(part, habit) &&
                (part->kind == HT_HABIT_RESERVE || 2 * part->calls > habit->calls);
    }
    return does;
}

/* One arena stands for any other. So does a pool that saved too little, for one that is less busy.
 */
static bool answers_for(const ht_trial_facts *trial, const ht_habit *tried, const ht_habit *habit) {
    return tried == habit || (ht_is_arena_habit(tried) && ht_is_arena_habit(habit)) ||
           (tried->kind == habit->kind && tried->calls >= habit->calls &&
            trial->saving_ns.value < HT_LEAST_SAVED_SHARE * trial->frame_ns);
}

bool ht_was_tried(const ht_recording_facts *recording, const ht_profile *profile, size_t habit) {
    bool was_so = false;
    for (const ht_trial_facts *trial = recording->trials;
         trial < recording->trials + recording->trial_count; trial++) {
        was_so |= trial->habit < profile->habit_count &&
                  answers_for(trial, &profile->habits[trial->habit], &profile->habits[habit]);
    }
    return was_so;
}

/* The first few are tried however long the run, so that the advice can say what they would buy.
 * Those that the trial has answered come last, and are only for the user's own runs. */
static void append_routes(char **text, const ht_profile *profile,
                          const ht_recording_facts *recording, ht_pairs *habit_of_route) {
    const double run_ns = recording->second_run_ns;
    bool *is_taken = ht_allocate(profile->habit_count + 1, sizeof *is_taken);
    for (size_t count = 0; count < MOST_ROUTES; count++) {
        size_t best = 0;
        uint64_t most = 0;
        for (size_t index = 0; index < profile->habit_count; index++) {
            uint64_t promise =
                promise_of(profile, &profile->habits[index], count < LEAST_ROUTES ? NAN : run_ns);
            promise = promise && ht_was_tried(recording, profile, index) ? 1 : promise;
            if (!is_taken[index] && promise > most &&
                !gives_way(profile, &profile->habits[index])) {
                best = index;
                most = promise;
            }
        }
        if (most) {
            const ht_str96 name = name_route(profile, &profile->habits[best], habit_of_route);
            ht_pairs_add(habit_of_route, name.text, NULL, (double)best);
            append_route(text, profile, &profile->habits[best], name.text);
            for (size_t index = 0; index < profile->habit_count; index++) {
                is_taken[index] |= overlap(&profile->habits[best], &profile->habits[index]);
            }
        }
    }
    free(is_taken);
}

char *ht_replay_scenario_text(const char *name, const ht_scenario_source *subject,
                              const ht_profile *profile, const ht_recording_facts *recording,
                              ht_pairs *habit_of_route) {
    char *text = ht_format("%s\n", ht_embedded_text("harness/profile/replay_heading.txt"));
    char *trace = ht_format("%s.trace", name);
    append_key(&text, "trace", trace);
    free(trace);
    ht_append(&text, "ticks = %zu\n", profile->last_tick);
    append_key(&text, "title", ht_setting_text(&subject->settings, HT_TOP, "title"));
    append_key(&text, "exit_code", ht_setting_text(&subject->settings, HT_TOP, "exit_code"));
    if (profile->has_window || (profile->has_frames && profile->first_play > 1)) {
        ht_append(&text,
                  "\n# All is replayed, and only these ticks are timed.\nfirst_frame = "
                  "%zu\nlast_frame = %zu\n",
                  profile->first_play, profile->last_play);
    }
    if (profile->wrappers.count + profile->inferred_wrappers.count) {
        ht_append(&text, "\n# These only pass a request on, so their callers are the sites.\n");
    }
    for (size_t index = 0; index < profile->wrappers.count; index++) {
        append_key(&text, "wrapper", profile->wrappers.items[index]);
    }
    for (size_t index = 0; index < profile->inferred_wrappers.count; index++) {
        append_key(&text, "wrapper", profile->inferred_wrappers.items[index]);
    }
    append_routes(&text, profile, recording, habit_of_route);
    append_budget(&text, subject, false);
    return text;
}

/* ---- The program ---- */

static void append_backend_sections(char **text, const ht_settings *settings) {
    for (size_t section = HT_TOP;
         (section = ht_section_next(settings, "backend", section)) != HT_TOP;) {
        ht_append(text, "\n[backend %s]\n", ht_section_name(settings, section));
        for (const ht_setting *setting = settings->settings;
             setting < settings->settings + settings->setting_count; setting++) {
            if (setting->section == section) {
                append_key(text, ht_settings_text(settings, setting->key),
                           ht_settings_text(settings, setting->value));
            }
        }
    }
}

char *ht_program_scenario_text(const ht_scenario_source *subject, const ht_profile *profile,
                               const ht_recording_facts *recording) {
    static const char *const copied[] = {"exit_code", "tick_on", "duration", "huge_pages"};
    const ht_settings *settings = &subject->settings;
    const char *variables = ht_setting_text(settings, HT_TOP, "environment");
    const char *input = recording->input;
    char *folder = realpath(subject->program.folder ? subject->program.folder : ".", NULL);
    char *text =
        ht_format("%s\ncommand = %s\n", ht_embedded_text("harness/profile/program_heading.txt"),
                  ht_setting_text(settings, HT_TOP, "command"));
    append_key(&text, "executable",
               ht_setting_find(settings, HT_TOP, "executable") ? subject->program.path : NULL);
    append_key(&text, "process", recording->process);
    if (recording->process_number > 0) {
        ht_append(&text, "process_number = %zu\n", recording->process_number);
    }
    append_key(&text, "folder", folder);
    append_key(&text, "input", ht_text_equal(input, "/dev/null") ? NULL : input);
    if (*variables) {
        ht_append(&text, "environment = %s\n", variables);
    }
    for (size_t index = 0; index < HT_LENGTH(copied); index++) {
        append_key(&text, copied[index], ht_setting_text(settings, HT_TOP, copied[index]));
    }
    if (profile->has_frames && (profile->has_window || isnan(recording->exit_code))) {
        ht_append(&text, "ticks = %zu\n", profile->last_play);
    }
    if (profile->has_frames && profile->first_play > 1) {
        ht_append(&text, "warmup = %zu\n", profile->first_play - 1);
    }
    append_backend_sections(&text, settings);
    append_budget(&text, subject, true);
    free(folder);
    return text;
}
