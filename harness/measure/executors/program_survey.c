#include "harness/measure/executors/program_survey.h"

#include "harness/plan/program_plan.h"
#include "harness/program/executable.h"

#include <stdlib.h>

/* A process that did less than this is a launcher, or else too short to measure. */
#define LEAST_CPU_NS (HT_SECOND_NS / 50)

/* Its own start may well cost more than all of a small program. */
static bool is_idle_shell(const ht_process_entry *entry) {
    return entry->cpu_ns < LEAST_CPU_NS && ht_is_shell(ht_process_name(entry));
}

static bool is_likelier(const ht_process_entry *entry, const ht_process_entry *other) {
    const ht_frame_source source = ht_process_frame_source(entry);
    if (source != ht_process_frame_source(other)) {
        return source > ht_process_frame_source(other);
    }
    if (source == HT_NO_FRAMES && is_idle_shell(entry) != is_idle_shell(other)) {
        return is_idle_shell(other);
    }
    return source == HT_NO_FRAMES ? entry->cpu_ns > other->cpu_ns
                                  : entry->frame_counts[source] > other->frame_counts[source];
}

static bool is_wanted(const ht_process_log *log, const ht_process_entry *entry,
                      const ht_settings *scenario) {
    const char *name = ht_setting_text(scenario, HT_TOP, "process");
    const size_t number = ht_setting_size(scenario, HT_TOP, "process_number");
    return (!*name || ht_text_equal(ht_process_name(entry), name)) &&
           (!number || ht_process_instance(log, entry) + 1 == number);
}

/* Of those that the scenario allows, the process with the most frames, or else with the most CPU
 * time. */
static const ht_process_entry *find_subject(const ht_process_log *log, const ht_settings *scenario,
                                            uint64_t *seen_cpu_ns) {
    const ht_process_entry *subject = NULL;
    for (const ht_process_entry *entry = log->entries; entry < log->entries + ht_process_count(log);
         entry++) {
        if (entry->has_loaded &&
            (ht_process_frame_source(entry) || !ht_process_was_replaced(log, entry))) {
            *seen_cpu_ns += entry->cpu_ns;
            subject = is_wanted(log, entry, scenario) && (!subject || is_likelier(entry, subject))
                          ? entry
                          : subject;
        }
    }
    return subject;
}

/* Counting from the start is the last resort, since a first run may start more helpers than later
 * ones. It is needed where the same program had frames earlier, as in a splash screen. */
static size_t choose_instance(const ht_process_log *log, const ht_process_entry *subject) {
    const ht_frame_source source = ht_process_frame_source(subject);
    bool must_count = source == HT_NO_FRAMES;
    for (const ht_process_entry *entry = log->entries; entry < subject; entry++) {
        must_count |= entry->frame_counts[source] &&
                      ht_text_equal(ht_process_name(entry), ht_process_name(subject));
    }
    return must_count ? ht_process_instance(log, subject) : 0;
}

/* Fails if a program started and never loaded the monitor. */
static bool check_none_escaped(const ht_process_log *log, bool has_run_well, ht_error *error) {
    for (const ht_process_entry *entry = log->entries + ht_process_count(log);
         entry-- > log->entries;) {
        char *path = entry->has_loaded || !entry->id || ht_process_was_replaced(log, entry)
                         ? NULL
                         : ht_find_program(entry->path, NULL, error);
        const bool is_sound =
            !path || (ht_check_executable(path, ht_process_name(entry), error) &&
                      (!has_run_well ||
                       HT_FAIL(error,
                               "cannot choose the malloc of %s: its launcher replaces or clears "
                               "LD_PRELOAD, or changes the user; have it keep the environment, or "
                               "run the program directly",
                               ht_process_name(entry))));
        free(path);
        if (!is_sound) {
            return false;
        }
    }
    return true;
}

bool ht_survey_read(ht_survey *survey, const ht_monitored_run *run, const ht_settings *scenario,
                    ht_error *error) {
    const ht_process_log *log = &run->job->log;
    uint64_t seen_cpu_ns = 0;
    const ht_process_entry *subject = find_subject(log, scenario, &seen_cpu_ns);
    const char *wanted = ht_setting_text(scenario, HT_TOP, "process");
    *survey =
        (ht_survey){.choice.source = subject ? ht_process_frame_source(subject) : HT_NO_FRAMES,
                    .end = ht_end_of(&run->supervisor, subject)};
    if (!survey->choice.source && log->count > HT_PROCESS_LOG_LENGTH) {
        return HT_FAIL(error, "the command starts too many processes to tell which is the program; "
                              "run the program directly");
    }
    const bool may_be_launcher =
        !subject ||
        (!survey->choice.source && (subject->cpu_ns < LEAST_CPU_NS ||
                                    subject->cpu_ns + seen_cpu_ns < run->supervisor.cpu_ns));
    /* A program that the loader gave up on, for want of a library, says why itself. */
    if (may_be_launcher &&
        !check_none_escaped(log, ht_command_code(&run->supervisor) != 127, error)) {
        return false;
    }
    if (!subject) {
        return !*wanted || !ht_is_sound_end(survey->end, 0) ||
               HT_FAIL(error, "process: the command starts no such process as %s", wanted);
    }
    const char *functions[] = {"", subject->present_function, run->job->tick_function,
                               "ht_mark_tick"};
    ht_text_copy(survey->function, sizeof survey->function, functions[survey->choice.source]);
    ht_text_copy(survey->choice.name, sizeof survey->choice.name, ht_process_name(subject));
    survey->choice.instance = choose_instance(log, subject);
    survey->frame_count = subject->frame_counts[survey->choice.source];
    survey->larger_process_bytes = *wanted ? 0 : ht_larger_process_bytes(log, subject);
    ht_text_copy(survey->path, sizeof survey->path, subject->path);
    survey->is_launched = subject != &log->entries[1];
    return ht_check_executable(subject->path, survey->choice.name, error);
}
