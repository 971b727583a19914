#include "harness/program/recording/record.h"
#include "base/os/clock.h"
#include "base/quantity.h"
#include "harness/cli/outputs.h"
#include "harness/cli/record.h"
#include "traces/call_stacks.h"
#include "traces/summary_output.h"

static const ht_flag flags[] = {
    {"output", 'o', "FILE", "the trace to write"},
    HT_TICK_EVERY_FLAG,
    HT_TICK_ON_FLAG,
    HT_DURATION_FLAG,
    {"no-stacks", 0, NULL, "leave out call stacks, which is faster"},
    HT_WRAPPER_FLAG,
    {0},
};

bool ht_read_recording_flags(const ht_arguments *arguments, ht_recording *recording,
                             ht_error *error) {
    const char *period = ht_flag_text(arguments, "tick-every");
    int64_t count = 0;
    recording->omits_stacks = ht_flag_text(arguments, "no-stacks") != NULL;
    recording->wrappers = ht_flag_values(arguments, "wrapper");
    if (recording->omits_stacks && recording->wrappers->count) {
        return HT_FAIL(error, "--wrapper needs the stacks that --no-stacks leaves out");
    }
    recording->tick_function = ht_flag_text(arguments, "tick-on");
    if (period && recording->tick_function) {
        return HT_FAIL(error, "give --tick-on or --tick-every, not both");
    }
    recording->tick_function = recording->tick_function ? recording->tick_function : "";
    if (period && ht_quantity_parse(period, HT_OPTION_COUNT, &count, error)) {
        return ht_flag_number(arguments, "tick-every", HT_OPTION_COUNT, 1, (int64_t)1 << 40,
                              &recording->tick_operations, error);
    }
    return ht_flag_number(arguments, "tick-every", HT_OPTION_TIME, 1000, (int64_t)3600000000000,
                          &recording->tick_ns, error);
}

static void tell_outcome(const ht_recording *recording) {
    ht_texts lines = {0};
    if (recording->is_saved) {
        ht_texts_add(&lines, "%s operations of %s are in %s",
                     ht_show_count((double)recording->summary.elapsed[HT_BY_OPERATION]).text,
                     recording->program.text, recording->path);
    } else if (!ht_is_sound_end(recording->end, recording->end.code)) {
        ht_texts_add(&lines, "%s %s before it had allocated, so no trace is written",
                     recording->program.text, ht_show_end(recording->end, 0).text);
    } else {
        ht_texts_add(&lines, "%s allocated nothing, so no trace is written",
                     recording->program.text);
    }
    if (recording->is_saved && !ht_is_sound_end(recording->end, recording->end.code)) {
        ht_texts_add(&lines, "the program %s, and the trace says so",
                     ht_show_end(recording->end, ht_trace_last_frame(&recording->summary)).text);
    }
    if (recording->broken_calls) {
        ht_texts_add(&lines, "%s calls " HT_BROKEN_STACKS,
                     ht_show_count((double)recording->broken_calls).text);
    }
    if (recording->has_missed_tick_function) {
        ht_texts_add(&lines, "--tick-on: %s never called %s as a function of another module",
                     recording->program.text, recording->tick_function);
    }
    ht_texts_add_all(&lines, &recording->notes);
    ht_trace_list_oddities(&recording->summary, &lines);
    ht_print_messages("record", &lines);
    ht_texts_free(&lines);
}

static bool read_request(const ht_arguments *arguments, ht_recording *recording, ht_error *error) {
    ht_texts inputs = {0};
    ht_add_command_files(&inputs, &arguments->words);
    const bool is_valid = ((recording->path && *recording->path) ||
                           HT_FAIL(error, "record needs -o, the trace to write")) &&
                          ht_check_output("-o", recording->path, &inputs, true, error) &&
                          ht_flag_number(arguments, "duration", HT_OPTION_TIME, HT_SECOND_NS / 10,
                                         INT64_MAX, &recording->duration_ns, error) &&
                          ht_read_recording_flags(arguments, recording, error);
    ht_texts_free(&inputs);
    recording->owns_processes = recording->duration_ns != 0;
    return is_valid;
}

/* The code of a program that heaptick stopped says nothing. */
static int exit_code_of(const ht_recording *recording) {
    if (!recording->duration_ns || recording->signal_number) {
        return recording->exit_code;
    }
    return recording->end.kind == HT_END_STOPPED ? HT_EXIT_DONE
           : recording->end.kind == HT_END_HUNG  ? HT_EXIT_NOT_MEASURED
                                                 : recording->exit_code;
}

static int record_command(const ht_arguments *arguments) {
    ht_recording recording = {.command = arguments->words.items,
                              .path = ht_flag_text(arguments, "output"),
                              .is_attended = true};
    ht_error error;
    const bool is_done =
        read_request(arguments, &recording, &error) && ht_record_program(&recording, &error);
    if (is_done) {
        tell_outcome(&recording);
    }
    ht_recording_free(&recording);
    return is_done
               ? exit_code_of(&recording)
               : ht_print_error(recording.has_run ? HT_EXIT_NOT_MEASURED : HT_EXIT_USAGE, &error);
}

const ht_cli_command ht_record_command = {
    .name = "record",
    .usage = "-o FILE [FLAGS] -- COMMAND...",
    .summary =
        "Record a program's allocations as a trace.\n"
        "The program keeps its input, output and exit code. \"heaptick run FILE\" replays it.",
    .flags = flags,
    .least_words = 1,
    .most_words = SIZE_MAX,
    .run = record_command,
};
