#include "harness/measure/executors/program_notes.h"

#include "base/quantity.h"
#include "harness/plan/malloc_spec.h"
#include "harness/plan/program_plan.h"
#include "harness/run/stamps.h"

#include <math.h>
#include <stdlib.h>

char *ht_work_differences(const ht_work_seen *work, bool has_frames) {
    char *list = NULL;
    if (has_frames && work->least_ticks != work->most_ticks) {
        ht_append(&list, "frame counts (%s to %s)", ht_show_count((double)work->least_ticks).text,
                  ht_show_count((double)work->most_ticks).text);
    }
    if (work->exit_code != work->other_exit_code) {
        ht_append(&list, "%sexit codes (%d and %d)", list ? " and " : "", (int)work->exit_code,
                  (int)work->other_exit_code);
    }
    if (work->has_other_output) {
        ht_append(&list, "%soutput", list ? " and " : "");
    }
    char *sentence =
        list ? ht_format("The passes differ in their %s, so they may not have done the same work.",
                         list)
             : NULL;
    free(list);
    return sentence;
}

static void note_ticks(const ht_program_runner *runner, ht_texts *notes) {
    const ht_survey *survey = &runner->survey;
    const ht_work_seen *work = &runner->seen.work;
    ht_texts_add(notes, "Memory is the whole process's, that of %s%s.", survey->choice.name,
                 survey->is_launched ? ", which the command starts" : "");
    if (!survey->choice.source) {
        ht_texts_add(notes,
                     "heaptick saw no frames, so it judges total time and memory, and a tick is %s "
                     "of the clock. "
                     "--tick-on or ht_mark_tick can tell it the frames. A statically linked SDL "
                     "needs ht_mark_tick.",
                     ht_show_ns(HT_SAMPLE_PERIOD_NS).text);
        if (runner->planned->scenario->ticks != HT_DEFAULT_PROGRAM_TICKS) {
            ht_texts_add(notes, "--ticks has no effect without frames; --duration stops it.");
        }
        return;
    }
    ht_texts_add(notes, "Frames: %s, ended by %s. Tick 0 is start-up, %s.",
                 ht_show_count((double)work->most_ticks).text, survey->function,
                 work->has_shutdown ? "and the last tick is shutdown"
                                    : "and the program was stopped after its last tick");
    if (survey->choice.source == HT_FROM_MARKS &&
        *ht_setting_text(&runner->planned->scenario->settings, HT_TOP, "tick_on")) {
        ht_texts_add(notes, "--tick-on has no effect on a program that calls ht_mark_tick.");
    }
    if (runner->seen.wait_ns) {
        ht_texts_add(notes,
                     "Tick times leave out presenting and waiting for vsync, which took %.0f%% of "
                     "the frames (wait_ns).",
                     100 * (double)runner->seen.wait_ns /
                         (double)(runner->seen.wait_ns + runner->seen.work_ns));
    }
    if (work->least_ticks != work->most_ticks) {
        ht_texts_add(notes, "Times are judged over the frames that every pass had.");
    }
}

static bool has_unconfirmed_exit_code(const ht_program_runner *runner) {
    return runner->exit_code &&
           !ht_setting_find(&runner->planned->scenario->settings, HT_TOP, "exit_code");
}

/* These follow the verdict wherever it is shown. */
static void list_caveats(const ht_program_runner *runner, ht_texts *caveats, ht_texts *notes) {
    const bool has_frames = runner->survey.choice.source != HT_NO_FRAMES;
    char *differences = ht_work_differences(&runner->seen.work, has_frames);
    if (differences) {
        ht_texts_add(caveats, "%s", differences);
    } else if (runner->duration_ns) {
        ht_texts_add(caveats,
                     "It was stopped by the clock, so the passes may not have done the same work.");
    } else {
        ht_texts_add(notes, "Same work, as far as can be seen: all %zu passes had the same %s.",
                     runner->seen.work.pass_count,
                     runner->seen.work.was_stopped ? "number of frames"
                     : has_frames                  ? "number of frames, exit code and output"
                                                   : "exit code and output");
    }
    free(differences);
    if (runner->seen.linked_malloc && *runner->seen.linked_malloc) {
        ht_texts_add(caveats,
                     "The case \"malloc\" is the program as it ships, which is linked with %s.",
                     runner->seen.linked_malloc);
    }
    if (has_unconfirmed_exit_code(runner)) {
        ht_texts_add(
            caveats,
            "It ends with exit code %d; if that means success, say so with --set exit_code=%d.",
            runner->exit_code, runner->exit_code);
    }
    if (runner->seen.cpu_ns < runner->seen.work_ns / 4) {
        ht_texts_add(caveats, "It sleeps or waits for most of its time, which hides differences in "
                              "speed; cpu_ns does not.");
    }
    if (runner->seen.wait_ns > 2 * runner->seen.work_ns &&
        runner->seen.cpu_ns > 3 * runner->seen.work_ns) {
        ht_texts_add(caveats, "Most of its CPU time is spent while it presents, which tick times "
                              "leave out; cpu_ns does not.");
    }
    for (size_t index = 0; !has_frames && index < runner->planned->backend_count; index++) {
        if (ht_malloc_trim_period(runner->planned->backends[index])) {
            ht_texts_add(notes, "%s: trim has no effect without frames.",
                         runner->planned->backends[index]->label);
        }
    }
}

void ht_describe_program(const ht_program_runner *runner, ht_scenario *scenario) {
    const ht_work_seen *work = &runner->seen.work;
    ht_program_facts *program = &scenario->program;
    scenario->has_frames = runner->survey.choice.source != HT_NO_FRAMES;
    scenario->shutdown_tick = work->has_shutdown ? work->most_ticks : 0;
    ht_set_text(&program->path, runner->planned->scenario->program.path);
    ht_set_text(&program->process, runner->survey.choice.name);
    ht_set_text(&program->frames_from, scenario->has_frames ? runner->survey.function : NULL);
    program->frames = scenario->has_frames ? (double)work->most_ticks : NAN;
    program->exit_code = work->was_stopped || !work->pass_count ? NAN : (double)work->exit_code;
    program->exit_code_confirmed = !has_unconfirmed_exit_code(runner);
    program->ending = (ht_end_facts){runner->survey.end, runner->survey.frame_count};
    program->larger_process_bytes = runner->survey.larger_process_bytes;
    program->stopped_by_clock = runner->duration_ns;
    ht_add_stamp(&program->files, program->path);
    ht_add_stamp(&program->files, runner->survey.path);
    for (size_t index = scenario->mark_count; index < runner->seen.phase_count; index++) {
        ht_add_mark(scenario, runner->seen.phases[index].tick, runner->seen.phases[index].label);
    }
    for (size_t index = 0; runner->seen.has_deep_module && index < runner->planned->backend_count;
         index++) {
        if (*runner->planned->backends[index]->heap.library) {
            ht_set_text(&scenario->no_verdict, "it opens a module with RTLD_DEEPBIND, which keeps "
                                               "to the malloc that it was linked with");
        }
    }
    ht_texts_free(&scenario->notes);
    ht_texts_free(&scenario->caveats);
    if (work->pass_count) {
        note_ticks(runner, &scenario->notes);
        list_caveats(runner, &scenario->caveats, &scenario->notes);
    }
    ht_texts_make_printable(&scenario->notes);
    ht_texts_make_printable(&scenario->caveats);
}
