#include "harness/program/recording/record.h"

#include "base/temporary.h"
#include "harness/program/executable.h"
#include "harness/program/recording/losses.h"
#include "harness/program/recording/ring_reader.h"
#include "harness/program/supervisor.h"

#include <errno.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { POLL_NS = 1000000, CHECK_NS = 20000000, EVENTS_AT_ONCE = 1024 };

typedef struct {
    ht_recording *recording;
    ht_ring_reader reader;
    ht_process_set processes;
    ht_supervisor supervisor;
    ht_output device; /* open only if the path is not a file's */
    char *file_stem;
    bool may_link; /* nothing was at the path */
    const ht_recorded_process *linked;
    uint64_t check_ns;
    ht_sighting seen;
    bool is_sound; /* or else the error says why nothing more is recorded */
    ht_error *error;
} session;

/* ---- The file ---- */

/* Traces are written beside the path, so that the one to keep has only to be renamed. */
static bool open_output(session *state, ht_error *error) {
    const char *path = state->recording->path;
    if (ht_is_folder(path)) {
        return HT_FAIL(error, "-o: %s is a folder", path);
    }
    if (!ht_output_open(&state->device, path, error)) {
        return false;
    }
    state->file_stem = state->device.draft_path ? ht_duplicate(path)
                                                : ht_format("%s/heaptick", ht_temporary_folder());
    state->may_link = state->device.draft_path && access(path, F_OK) != 0;
    if (state->device.draft_path) {
        ht_output_discard(&state->device);
    }
    state->processes =
        (ht_process_set){.recording = state->recording, .file_stem = state->file_stem};
    return true;
}

static void unlink_early_trace(session *state) {
    if (state->linked) {
        unlink(state->recording->path);
    }
    state->linked = NULL;
}

static bool fail_to_write(const session *state, ht_error *error) {
    return HT_FAIL(error, "cannot write %s: %s", state->recording->path, strerror(errno));
}

/* A trace is there if heaptick is killed: at the path if that was free, or else as a draft. */
static bool save_so_far(session *state, ht_error *error) {
    const ht_recorded_process *leader = ht_processes_leader(&state->processes);
    const ht_output *output = leader ? &leader->trace->output : NULL;
    if (output && !ht_process_trace_flush(leader->trace)) {
        return fail_to_write(state, error);
    }
    if (output && state->may_link && leader != state->linked) {
        unlink_early_trace(state);
        state->linked = link(output->draft_path, state->recording->path) == 0 ? leader : NULL;
    }
    return true;
}

/* What reached the disk before a failure reads as a trace that was cut short. It takes no older
 * file's place. */
static void salvage(session *state, ht_error *error) {
    ht_recorded_process *leader = ht_processes_leader(&state->processes);
    ht_output *output = leader ? &leader->trace->output : NULL;
    if (!output || !output->stream) {
        return;
    }
    __fpurge(output->stream);
    if (lseek(fileno(output->stream), 0, SEEK_END) <= HT_TRACE_HEADER_BYTES) {
        return;
    }
    unlink_early_trace(state);
    char *path = state->may_link ? ht_duplicate(state->recording->path)
                                 : ht_path_unused(state->file_stem, "cut");
    const bool is_moved = rename(output->draft_path, path) == 0;
    ht_text_append(error->text, sizeof error->text,
                   "; what was recorded until then is in %s, marked as cut short",
                   is_moved ? path : output->draft_path);
    free(path);
    free(output->draft_path);
    output->draft_path = NULL;
}

static bool copy_to_device(session *state, const ht_output *output, ht_error *error) {
    char bytes[BUFSIZ];
    FILE *draft = fflush(output->stream) == 0 ? fopen(output->draft_path, "rbe") : NULL;
    if (!draft) {
        return HT_FAIL(error, "cannot write %s: %s", output->draft_path, strerror(errno));
    }
    while (!feof(draft) && !ferror(draft) && !ferror(state->device.stream)) {
        fwrite(bytes, 1, fread(bytes, 1, sizeof bytes, draft), state->device.stream);
    }
    fclose(draft);
    return ht_output_commit(&state->device, error);
}

static bool commit(session *state, ht_output *output, ht_error *error) {
    if (state->device.stream) {
        return copy_to_device(state, output, error);
    }
    if (fflush(output->stream) != 0 || ferror(output->stream) || fsync(fileno(output->stream))) {
        return fail_to_write(state, error);
    }
    free(output->path);
    output->path = ht_duplicate(state->recording->path);
    return ht_output_commit(output, error);
}

/* ---- The command ---- */

static void prepare_ring(session *state, const char *library) {
    ht_ring *ring = state->reader.ring;
    char *list = NULL;
    ht_add_preload(&list, library);
    ht_text_copy(ring->library, sizeof ring->library, list);
    ht_text_copy(ring->tick_function, sizeof ring->tick_function, state->recording->tick_function);
    state->processes.ring = ring;
    ring->period_ns = state->recording->tick_ns;
    ring->wants_stacks = !state->recording->omits_stacks;
    free(list);
}

static ht_texts make_environment(const session *state) {
    const ht_texts *variables = state->recording->variables;
    ht_texts others = {0};
    for (size_t index = variables ? variables->count : 0; index--;) {
        ht_environment_add_unless_set(&others, variables->items[index]);
    }
    for (char **variable = environ; *variable; variable++) {
        ht_environment_add_unless_set(&others, *variable);
    }
    const char *preloads = ht_environment_find(&others, "LD_PRELOAD=");
    ht_texts environment = {0};
    ht_texts_add(&environment, "LD_PRELOAD=%s%s%s", state->reader.ring->library,
                 preloads ? ":" : "", preloads ? preloads : "");
    ht_texts_add(&environment, HT_RING_VARIABLE "=%s",
                 ht_descriptor_path(state->reader.ring_file).text);
    for (size_t index = 0; index < others.count; index++) {
        ht_environment_add_unless_set(&environment, others.items[index]);
    }
    ht_texts_free(&others);
    return environment;
}

/* A write that succeeded after one that failed would leave a hole, so each batch is checked. */
static bool read_until(session *state, uint64_t count, ht_error *error) {
    ht_ring_event events[EVENTS_AT_ONCE];
    const ht_recorded_process *leader = ht_processes_leader(&state->processes);
    for (uint64_t before = UINT64_MAX;
         state->reader.read_count < count && state->reader.read_count != before;) {
        before = state->reader.read_count;
        const size_t ready = ht_ring_read(&state->reader, events, HT_LENGTH(events));
        if (!ht_processes_take(&state->processes, events, ready, error)) {
            return false;
        }
        if (leader && leader->trace && ferror(leader->trace->output.stream)) {
            return fail_to_write(state, error);
        }
    }
    return true;
}

static ht_sighting sight_program(const session *state) {
    const ht_recorded_process *leader = ht_processes_leader(&state->processes);
    const ht_recorded_process *subject = ht_processes_candidate(&state->processes);
    const uint64_t most_frames = state->recording->most_frames;
    return (ht_sighting){
        .program = subject ? subject->id : 0,
        .is_known = !state->is_sound || (leader && ht_process_trace_has_frames(leader->trace)),
        .has_had_enough = most_frames && subject && ht_process_trace_has_frames(subject->trace) &&
                          ht_trace_last_frame(&subject->trace->trace.summary) > most_frames};
}

/* A program is never stopped because its trace cannot be written. */
static ht_sighting look(void *context, const ht_supervisor *supervisor) {
    session *state = context;
    ht_ring *ring = state->reader.ring;
    const uint64_t read_count = state->reader.read_count;
    state->is_sound = state->is_sound && read_until(state, ring->claimed_count, state->error);
    if (supervisor->command_end_ns || ht_now_ns() - state->check_ns > CHECK_NS) {
        ht_processes_check(&state->processes, ring);
        state->is_sound = state->is_sound && save_so_far(state, state->error);
        state->seen = sight_program(state);
        state->check_ns = ht_now_ns();
    }
    ring->is_abandoned |= !state->is_sound;
    state->seen.program = state->is_sound ? state->seen.program : 0;
    state->seen.wait_ns = state->reader.read_count - read_count > HT_RING_LENGTH / 4 ? 0
                          : supervisor->command_end_ns                               ? 5 * POLL_NS
                                                                                     : POLL_NS;
    return state->seen;
}

static bool run_command(session *state, const char *program, ht_error *error) {
    ht_recording *recording = state->recording;
    ht_supervisor *supervisor = &state->supervisor;
    ht_texts environment = make_environment(state);
    *supervisor = (ht_supervisor){.command = {.arguments = recording->command,
                                              .program = program,
                                              .environment = environment.items,
                                              .folder = recording->folder,
                                              .input_path = recording->input_path,
                                              .output_path = recording->output_path,
                                              .shows_output = true,
                                              .shares_terminal = true,
                                              .id_place = &state->reader.ring->command_id},
                                  .log = &state->reader.ring->log,
                                  .owns_processes = recording->owns_processes,
                                  .is_attended = recording->is_attended,
                                  .duration_ns = recording->duration_ns,
                                  .grace_ns = 2 * HT_SECOND_NS,
                                  .look = look,
                                  .context = state};
    recording->has_run = ht_supervise(supervisor, error);
    ht_texts_free(&environment);
    if (!recording->has_run) {
        return false;
    }
    close(supervisor->process.output_file);
    recording->elapsed_ns = ht_now_ns() - supervisor->process.start_ns;
    recording->exit_code = ht_command_code(supervisor);
    recording->end = ht_end_of(supervisor, NULL);
    return state->is_sound && read_until(state, ht_ring_stop_waiting(&state->reader), error);
}

/* ---- The outcome ---- */

static bool explain_nothing(session *state, ht_error *error) {
    ht_recording *recording = state->recording;
    if (!state->processes.count) {
        return HT_FAIL(error,
                       "nothing is recorded: %s did not load the recorder, and ended with code "
                       "%d (is its interpreter static, or has it privileges?)",
                       recording->command[0], recording->exit_code);
    }
    recording->program = ht_str96_format(
        "%s", ht_recorded_name(state->processes.processes[state->processes.count - 1]));
    return !ht_is_regular(recording->path) ||
           HT_FAIL(error,
                   "%s allocated nothing and ended with code %d, so %s is still the old file",
                   recording->program.text, recording->exit_code, recording->path);
}

static void note_process(session *state, const ht_recorded_process *kept) {
    ht_recording *recording = state->recording;
    ht_trace_builder *trace = &kept->trace->trace;
    ht_process_log *log = &state->reader.ring->log;
    const ht_process_entry *entry = ht_process_with_id(log, kept->id);
    recording->end = ht_end_of(&state->supervisor, entry && entry->has_loaded ? entry : NULL);
    ht_trace_set_fact(trace, HT_FACT_END_KIND, recording->end.kind);
    ht_trace_set_fact(trace, HT_FACT_END_CODE, recording->end.code);
    ht_trace_set_fact(trace, HT_FACT_LARGER_PROCESS_BYTES, ht_larger_process_bytes(log, entry));
    for (const ht_process_entry *other = log->entries;
         entry && other < log->entries + ht_process_count(log); other++) {
        if (other != entry && other->has_loaded && !ht_process_was_replaced(log, other) &&
            ht_text_equal(ht_process_name(other), ht_process_name(entry))) {
            recording->process_number = ht_process_instance(log, entry) + 1;
        }
    }
    ht_texts_add(&recording->modules, "%s", kept->path ? kept->path : "");
    for (size_t number = 1; number <= trace->stacks.module_count; number++) {
        if (!ht_is_script_module(trace->stacks.modules[number].path)) {
            ht_texts_add(&recording->modules, "%s", trace->stacks.modules[number].path);
        }
    }
}

static bool keep(session *state, ht_recorded_process *kept, size_t lost_count, ht_error *error) {
    ht_recording *recording = state->recording;
    ht_trace_builder *trace = &kept->trace->trace;
    size_t child_count = 0;
    for (size_t number = 0; number < state->processes.count; number++) {
        const ht_recorded_process *other = state->processes.processes[number];
        child_count += other->id && other->id != kept->id && !other->parent;
    }
    if (state->supervisor.has_left_some) {
        ht_texts_add(&recording->notes,
                     "the command left processes running, which were not followed to their end");
    }
    ht_list_omissions(&state->processes, kept, state->reader.ring, &recording->notes);
    ht_trace_oddity(trace, HT_ODD_EXEC, kept->exec_count);
    ht_trace_oddity(trace, HT_ODD_CHILD, child_count);
    ht_trace_set_fact(trace, HT_FACT_LOST_PROCESSES,
                      ht_may_have_lost_subject(kept) ? lost_count + state->supervisor.has_left_some
                                                     : 0);
    note_process(state, kept);
    ht_process_trace_finish(kept->trace);
    recording->program = ht_str96_format("%s", ht_recorded_name(kept));
    recording->summary = trace->summary;
    recording->broken_calls = ht_count_broken_calls(&trace->stacks);
    recording->has_frames = ht_process_trace_has_frames(kept->trace);
    recording->has_missed_tick_function =
        *recording->tick_function && !kept->trace->has_called_function;
    recording->is_saved = commit(state, &kept->trace->output, error);
    return recording->is_saved;
}

static bool conclude(session *state, ht_error *error) {
    ht_recording *recording = state->recording;
    const ht_ring *ring = state->reader.ring;
    ht_recorded_process *kept = ht_processes_leader(&state->processes);
    const size_t lost_count = ht_list_lost_programs(&state->processes, ring, &recording->notes);
    if (lost_count && (!kept || (ht_is_launcher(kept) && ht_may_have_lost_subject(kept)))) {
        recording->has_run = false;
        return HT_FAIL(error, "%s", recording->notes.items[recording->notes.count - 1]);
    }
    return kept ? keep(state, kept, lost_count, error) : explain_nothing(state, error);
}

bool ht_record_program(ht_recording *recording, ht_error *error) {
    session state = {
        .recording = recording, .reader.ring_file = -1, .is_sound = true, .error = error};
    char *program = ht_find_program(
        recording->program_path ? recording->program_path : recording->command[0], NULL, error);
    const char *obstacle = program ? ht_preload_obstacle(program) : NULL;
    char *library = program ? ht_helper_path("heaptick-recorder.so", error) : NULL;
    bool is_done =
        library &&
        (!obstacle || HT_FAIL(error, "cannot record %s: %s", recording->command[0], obstacle)) &&
        open_output(&state, error) && ht_ring_reader_open(&state.reader, error);
    if (is_done) {
        prepare_ring(&state, library);
        is_done = run_command(&state, program, error) && conclude(&state, error);
    }
    if (!is_done && recording->has_run) {
        salvage(&state, error);
    }
    if (!recording->is_saved) {
        unlink_early_trace(&state);
    }
    if (state.device.stream) {
        ht_output_discard(&state.device);
    }
    ht_processes_free(&state.processes);
    if (state.supervisor.look) {
        ht_supervisor_close(&state.supervisor);
    }
    recording->signal_number = state.supervisor.signal_number;
    ht_ring_reader_close(&state.reader);
    free(state.file_stem);
    free(library);
    free(program);
    return is_done;
}
