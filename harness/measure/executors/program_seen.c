#include "base/formats/json.h"
#include "harness/measure/executors/program_pass.h"

#include <string.h>

/* Counts are saved as JSON's signed integers, so that a hash keeps all its bits. */
enum { COUNTS = 8 };

static void list_counts(ht_program_runner *runner, uint64_t *counts[COUNTS]) {
    uint64_t *const all[COUNTS] = {&runner->work.least_ticks, &runner->work.most_ticks,
                                   &runner->work.output_hash, &runner->work_ns,
                                   &runner->wait_ns,          &runner->cpu_ns,
                                   &runner->heap_bytes,       &runner->anonymous_bytes};
    memcpy(counts, all, sizeof all);
}

json_t *ht_program_save_seen(const ht_program_runner *runner) {
    ht_program_runner copy = *runner;
    uint64_t *counts[COUNTS];
    list_counts(&copy, counts);
    const ht_work_seen *work = &runner->work;
    json_t *saved = json_pack("{s:[I,b,b,i,i,b], s:[], s:[]}", "work", (json_int_t)work->pass_count,
                              work->has_shutdown, work->was_stopped, work->exit_code,
                              work->other_exit_code, work->has_other_output, "counts", "phases");
    for (size_t index = 0; index < COUNTS; index++) {
        json_array_append_new(json_object_get(saved, "counts"),
                              json_integer((json_int_t)*counts[index]));
    }
    for (size_t index = 0; index < runner->phase_count; index++) {
        ht_str96 label = runner->phases[index].label;
        label.text[sizeof label.text - 1] = '\0';
        json_array_append_new(json_object_get(saved, "phases"),
                              json_pack("[I,o]", (json_int_t)runner->phases[index].tick,
                                        ht_json_from_text(label.text)));
    }
    return saved;
}

bool ht_program_restore_seen(ht_program_runner *runner, const json_t *saved) {
    const json_t *saved_counts = json_object_get(saved, "counts");
    const json_t *phases = json_object_get(saved, "phases");
    ht_work_seen work = {0};
    json_int_t pass_count = 0;
    int flags[3];
    if (json_unpack(json_object_get(saved, "work"), "[I,b,b,i,i,b]", &pass_count, &flags[0],
                    &flags[1], &work.exit_code, &work.other_exit_code, &flags[2]) != 0 ||
        json_array_size(saved_counts) != COUNTS || json_array_size(phases) > HT_MARKS_MAX) {
        return false;
    }
    work.pass_count = (size_t)pass_count;
    work.has_shutdown = flags[0];
    work.was_stopped = flags[1];
    work.has_other_output = flags[2];
    runner->work = work;
    uint64_t *counts[COUNTS];
    list_counts(runner, counts);
    for (size_t index = 0; index < COUNTS; index++) {
        *counts[index] = (uint64_t)json_integer_value(json_array_get(saved_counts, index));
    }
    runner->phase_count = json_array_size(phases);
    for (size_t index = 0; index < runner->phase_count; index++) {
        const json_t *phase = json_array_get(phases, index);
        const char *label = json_string_value(json_array_get(phase, 1));
        runner->phases[index] =
            (ht_tick_label){(uint64_t)json_integer_value(json_array_get(phase, 0)),
                            ht_str96_format("%s", label ? label : "")};
    }
    return true;
}
