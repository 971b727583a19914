#include "harness/cli/profile_request.h"

#include "base/formats/words.h"
#include "base/os/clock.h"
#include "base/os/files.h"
#include "harness/cli/record.h"
#include "harness/profile/scenario_files.h"

#include <stdlib.h>
#include <string.h>

#define USUAL_MALLOC_TIME_NS (120 * HT_SECOND_NS)

const ht_flag ht_profile_flags[] = {
    {"output", 'o', "DIR", "the run folder, new or empty (results/DATE-TIME)"},
    {"quick", 0, NULL, "record and profile, but try no change; for CI"},
    {"once", 0, NULL, "for a game played by hand: run it once, and leave it the terminal"},
    HT_DURATION_FLAG,
    {"exit-code", 0, "N", "the program's code for success (0)"},
    HT_TICK_ON_FLAG,
    HT_TICK_EVERY_FLAG,
    HT_WRAPPER_FLAG,
    {"frames", 0, "FIRST-LAST", "look only at these frames; either end may be left out"},
    {"phase", 0, "NAME", "look only at this phase, as ht_mark_phase names it"},
    {"backend", 'b', "BACKEND,...", "the mallocs to run the program on (all installed)"},
    {"repeats", 0, "N", "exactly N timing passes of each case (3 or more, until it is decided)"},
    {"malloc-time", 0, "TIME", "try no other malloc if that would take longer than this (2min)"},
    {"scenario", 0, "FILE", "a scenario file with a [budget], or with the program's keys"},
    {"set", 0, "KEY=VALUE", "override a scenario key, such as budget.tick_births_max=0"},
    {"enforce", 0, NULL, "exit with 1 if the program, as it is, breaks the [budget]"},
    {"resume", 0, NULL, "finish the interrupted profile in -o; give the same arguments"},
    {"no-report", 0, NULL, "save the run without drawing it"},
    {0},
};

static bool read_window(const ht_arguments *arguments, ht_profile_options *options,
                        ht_error *error) {
    options->phase = ht_flag_text(arguments, "phase");
    if (options->phase && ht_flag_text(arguments, "frames")) {
        return HT_FAIL(error, "give --frames or --phase, not both");
    }
    return ht_flag_range(arguments, "frames", 1, &options->first_tick, &options->last_tick, error);
}

static void set_key(ht_request *request, const char *key, const char *flag, const char *value) {
    char *assignment = ht_format("%s=%s", key, value);
    ht_request_set(request, assignment, flag, value);
    free(assignment);
}

/* As in `run`, a scenario file may also stand before the command, or hold it. */
static bool read_sources(const ht_arguments *arguments, ht_request *request, ht_error *error) {
    const char *file = ht_flag_text(arguments, "scenario");
    const bool has_command = ht_has_command(arguments);
    const size_t count = has_command ? arguments->first_after_dashes : arguments->words.count;
    if (!has_command && arguments->first_after_dashes < count &&
        !ht_is_file(arguments->words.items[arguments->first_after_dashes])) {
        return HT_FAIL(error, "cannot start %s: there is no such program",
                       arguments->words.items[arguments->first_after_dashes]);
    }
    if (count + (file && has_command) > 1 || !(count || file || has_command)) {
        return HT_FAIL(error, "give one trace, or a command after --; usage: heaptick profile %s",
                       arguments->command->usage);
    }
    if (!file) {
        ht_read_scenarios(arguments, count, request);
        return true;
    }
    ht_texts_add(&request->scenarios, "%s", file);
    if (has_command) {
        char *command = ht_words_join(arguments->words.items);
        set_key(request, "command", "--", command);
        free(command);
    } else if (count) {
        set_key(request, "trace", "the trace", arguments->words.items[0]);
    }
    return true;
}

static bool plan_subject(ht_profile_request *request, const ht_arguments *arguments,
                         ht_error *error) {
    const char *exit_code = ht_flag_text(arguments, "exit-code");
    ht_request asked = {0};
    ht_flag_list(arguments, "backend", &asked.backends);
    if (asked.backends.count && !ht_texts_contain(&asked.backends, "malloc")) {
        ht_texts_add(&asked.backends, "malloc");
    }
    ht_texts_add_all(&request->mallocs, &asked.backends);
    if (!asked.backends.count) {
        ht_texts_add(&asked.backends, "malloc");
    }
    if (exit_code) {
        set_key(&asked, "exit_code", "--exit-code", exit_code);
    }
    const bool is_valid =
        read_sources(arguments, &asked, error) &&
        ht_read_scenario_flags(arguments, &asked, &request->procedure.limits, error) &&
        ht_plan_make(&request->plan, &asked, error);
    ht_request_free(&asked);
    request->subject = is_valid ? request->plan.scenarios[0].scenario : NULL;
    return is_valid && ht_check_profile_subject(request->subject, error);
}

static bool check_flags(const ht_profile_request *request, const ht_arguments *arguments,
                        ht_error *error) {
    static const char *const for_programs[] = {"once", "tick-every", "backend", "malloc-time"};
    const ht_settings *settings = &request->subject->settings;
    for (size_t index = 0; index < HT_LENGTH(for_programs); index++) {
        if (!request->subject->program.path && ht_flag_text(arguments, for_programs[index])) {
            return HT_FAIL(error, "--%s is for a program, and this is a trace",
                           for_programs[index]);
        }
    }
    if (request->mallocs.count && (request->is_quick || request->is_once)) {
        return HT_FAIL(error, "-b: no other malloc is tried with --%s",
                       request->is_quick ? "quick" : "once");
    }
    if (!ht_flag_text(arguments, "enforce")) {
        return true;
    }
    const size_t budget = ht_section_find(settings, "budget", "");
    bool has_limit = false;
    for (size_t index = 0; budget != HT_TOP && index < settings->setting_count; index++) {
        has_limit |= settings->settings[index].section == budget;
    }
    return has_limit ||
           HT_FAIL(error,
                   "--enforce: there is no [budget]; give --scenario or --set budget.KEY=VALUE");
}

static char *describe_identity(const ht_arguments *arguments, const ht_scenario_source *subject) {
    static const char *const names[] = {"quick",  "once",  "tick-every", "wrapper",
                                        "frames", "phase", "backend"};
    ht_pairs keys = ht_scenario_source_describe(subject);
    char *identity = ht_duplicate("");
    for (const ht_pair *key = keys.items; key < keys.items + keys.count; key++) {
        if (!ht_text_equal(key->key, "exit_code")) {
            ht_append(&identity, "%s=%s\n", key->key, key->text);
        }
    }
    ht_pairs_free(&keys);
    for (size_t index = 0; index < HT_LENGTH(names); index++) {
        const ht_texts *values = ht_flag_values(arguments, names[index]);
        for (size_t each = 0; each < values->count; each++) {
            ht_append(&identity, "\n%s=%s", names[index], values->items[each]);
        }
    }
    return identity;
}

bool ht_profile_request_read(ht_profile_request *request, const ht_arguments *arguments,
                             ht_error *error) {
    const bool is_told_how =
        ht_flag_text(arguments, "backend") || ht_flag_text(arguments, "repeats");
    *request =
        (ht_profile_request){.is_quick = ht_flag_text(arguments, "quick") != NULL,
                             .is_once = ht_flag_text(arguments, "once") != NULL,
                             .malloc_time_ns = is_told_how ? UINT64_MAX : USUAL_MALLOC_TIME_NS,
                             .options.wrappers = *ht_flag_values(arguments, "wrapper")};
    if (!read_window(arguments, &request->options, error) ||
        !ht_read_recording_flags(arguments, &request->recording, error) ||
        !ht_read_rounds(arguments, &request->procedure, error) ||
        !ht_flag_number(arguments, "malloc-time", HT_OPTION_TIME, 0, INT64_MAX,
                        &request->malloc_time_ns, error) ||
        !ht_read_start(arguments, &request->start, error) ||
        !plan_subject(request, arguments, error) || !check_flags(request, arguments, error)) {
        return false;
    }
    if (request->subject->warmup && !request->options.first_tick && !request->options.phase) {
        request->options.first_tick = request->subject->warmup + 1;
    }
    request->identity = describe_identity(arguments, request->subject);
    request->start.subject = request->identity;
    return true;
}

void ht_profile_request_free(ht_profile_request *request) {
    ht_plan_free(&request->plan);
    ht_texts_free(&request->mallocs);
    free(request->identity);
}
