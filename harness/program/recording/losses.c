#include "harness/program/recording/losses.h"

#include "base/quantity.h"
#include "harness/program/executable.h"

#include <stdlib.h>

enum { FEW_ALLOCATIONS = 10000 };

static void add_once(ht_texts *notes, const char *name, const char *cause) {
    char *note = ht_format("cannot record %s: %s", name, cause);
    ht_text_make_printable(note);
    if (!ht_texts_contain(notes, note)) {
        ht_texts_add(notes, "%s", note);
    }
    free(note);
}

static void note_own_malloc(const ht_recorded_process *process, ht_texts *notes) {
    const char *obstacle = ht_preload_obstacle(process->path);
    char *cause =
        *process->own_malloc
            ? ht_format("%s comes before the recorder in LD_PRELOAD", process->own_malloc)
            : ht_duplicate(
                  "it has its own malloc; build it without, or have it write an event CSV");
    add_once(notes, ht_recorded_name(process), obstacle ? obstacle : cause);
    free(cause);
}

/* A program with its own malloc may end before it has told the log. */
static bool has_started_as(const ht_process_set *set, pid_t id, const char *path) {
    char *real_path = realpath(path, NULL);
    bool has_started = false;
    for (size_t number = 0; real_path && number < set->count; number++) {
        const ht_recorded_process *process = set->processes[number];
        has_started |= process->id == id && process->own_malloc && process->path &&
                       ht_text_equal(process->path, real_path);
    }
    free(real_path);
    return has_started;
}

static bool note_escape(const ht_process_set *set, const ht_process_log *log,
                        const ht_process_entry *entry, ht_texts *notes) {
    if (entry->has_loaded || entry->id <= 0 || ht_process_was_replaced(log, entry)) {
        return false;
    }
    char *path =
        strchr(entry->path, '/') ? ht_duplicate(entry->path) : ht_program_path(entry->path);
    const bool is_lost = path && !has_started_as(set, entry->id, path);
    if (is_lost) {
        const char *obstacle = ht_preload_obstacle(path);
        add_once(notes, ht_process_name(entry),
                 obstacle ? obstacle : "it did not load the recorder (is it in a sandbox?)");
    }
    free(path);
    return is_lost;
}

size_t ht_list_lost_programs(const ht_process_set *set, const ht_ring *ring, ht_texts *notes) {
    size_t count = 0;
    for (size_t number = 0; number < set->count; number++) {
        if (set->processes[number]->own_malloc && set->processes[number]->path) {
            note_own_malloc(set->processes[number], notes);
            count++;
        }
    }
    for (size_t index = 0; index < ht_process_count(&ring->log); index++) {
        count += note_escape(set, &ring->log, &ring->log.entries[index], notes);
    }
    if (ring->process_count > HT_MOST_PROCESSES) {
        ht_texts_add(notes, "cannot record more than %d processes", HT_MOST_PROCESSES);
        count += ring->process_count - HT_MOST_PROCESSES;
    }
    return count;
}

bool ht_may_have_lost_subject(const ht_recorded_process *kept) {
    return !ht_process_trace_has_frames(kept->trace) &&
           (ht_is_launcher(kept) || ht_recorded_allocations(kept) < FEW_ALLOCATIONS);
}

static void note_runner_up(const ht_process_set *set, const ht_recorded_process *kept,
                           ht_texts *notes) {
    const ht_recorded_process *next = NULL;
    for (size_t number = 0; number < set->count; number++) {
        const ht_recorded_process *process = set->processes[number];
        if (process != kept && process->id != kept->id &&
            ht_recorded_allocations(process) > (next ? ht_recorded_allocations(next) : 0)) {
            next = process;
        }
    }
    if (next) {
        ht_texts_add(notes,
                     "several processes ran, and the trace is of %s (process %d), which %s; the "
                     "busiest of the others was %s (process %d), with %s allocations",
                     ht_recorded_name(kept), kept->id,
                     ht_process_trace_has_frames(kept->trace) ? "has frames"
                                                              : "allocated most, launchers aside",
                     ht_recorded_name(next), next->id,
                     ht_show_count((double)ht_recorded_allocations(next)).text);
    }
}

static void note_memory(const ht_process_trace *process, ht_texts *notes) {
    const uint64_t unseen_bytes = ht_process_trace_unseen_bytes(process);
    if (unseen_bytes) {
        ht_texts_add(
            notes,
            "the malloc held about %s that no recorded call asked for; the likely cause is "
            "a function of the malloc's own that the recorder does not know, such as one "
            "for a private heap, or a call through a pointer from dlsym",
            ht_show_bytes((double)unseen_bytes).text);
    }
}

void ht_list_omissions(const ht_process_set *set, const ht_recorded_process *kept,
                       const ht_ring *ring, ht_texts *notes) {
    note_runner_up(set, kept, notes);
    note_memory(kept->trace, notes);
    if (kept->trace->inherited_births) {
        ht_texts_add(notes,
                     "it was forked, so the trace starts with the %s blocks that it inherited",
                     ht_show_count((double)kept->trace->inherited_births).text);
    }
    if (!kept->trace->sees_touches) {
        ht_texts_add(notes, "which pages it wrote is unknown, because %s",
                     kept->parent ? "it inherited large blocks"
                                  : "/proc/self/pagemap cannot be read");
    }
#ifdef HT_WITHOUT_LIBDW
    ht_texts_add(notes, "sites have no file or line, because heaptick was built without libdw; "
                        "install the package libdw-dev, and build it again");
#endif
    if (ring->lacks_unwinder) {
        ht_texts_add(notes, "stacks hold one frame each, because libunwind.so.8 is missing; "
                            "install the package libunwind8");
    }
}
