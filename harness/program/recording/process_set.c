#include "harness/program/recording/process_set.h"
#include "harness/program/recording/census.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

/* A launcher is kept only if it allocates this many times more than what it starts. */
enum { LAUNCHER_HANDICAP = 1000 };

const char *ht_recorded_name(const ht_recorded_process *process) {
    const char *slash = process->path ? strrchr(process->path, '/') : NULL;
    return slash ? slash + 1 : process->path ? process->path : "";
}

uint64_t ht_recorded_allocations(const ht_recorded_process *process) {
    const ht_process_trace *trace = process->trace;
    if (!trace) {
        return process->allocations;
    }
    const uint64_t all = trace->trace.summary.allocations;
    return all > trace->inherited_births ? all - trace->inherited_births : 0;
}

bool ht_is_launcher(const ht_recorded_process *process) {
    return ht_is_shell(ht_recorded_name(process)) || process->was_replaced;
}

/* 0 for a process that has nothing to keep. */
static uint64_t rank_of(const ht_recorded_process *process) {
    if (!process || !process->trace || process->own_malloc ||
        !process->trace->trace.summary.allocations) {
        return 0;
    }
    return ((uint64_t)ht_process_trace_has_frames(process->trace) << 63) + 1 +
           ht_recorded_allocations(process) * (ht_is_launcher(process) ? 1 : LAUNCHER_HANDICAP);
}

static void drop_trace(ht_recorded_process *process) {
    if (process && process->trace) {
        process->allocations = ht_recorded_allocations(process);
        ht_process_trace_free(process->trace);
        free(process->trace);
        process->trace = NULL;
    }
}

static void end_process(ht_process_set *set, ht_recorded_process *process) {
    const bool is_best = rank_of(process) > rank_of(set->best_ended);
    process->has_ended = true;
    drop_trace(is_best ? set->best_ended : process);
    set->best_ended = is_best ? process : set->best_ended;
}

static ht_recorded_process *process_at(ht_process_set *set, size_t number) {
    for (; set->count <= number; set->count++) {
        set->processes = (ht_recorded_process **)ht_reallocate((void *)set->processes,
                                                               set->count + 1, sizeof(void *));
        ht_recorded_process *process = set->processes[set->count] = ht_allocate(1, sizeof *process);
        process->trace = ht_allocate(1, sizeof *process->trace);
        ht_process_trace_init(process->trace, set->recording,
                              ht_format("%s.%zu", set->file_stem, set->count));
    }
    return set->processes[number];
}

static void start_process(ht_process_set *set, ht_recorded_process *process,
                          const ht_ring_event *event) {
    for (size_t number = 0; number < set->count; number++) {
        ht_recorded_process *earlier = set->processes[number];
        if (earlier->id == (pid_t)event->values[0] && !earlier->has_ended) {
            earlier->was_replaced = true;
            process->exec_count = earlier->exec_count + 1;
            end_process(set, earlier);
        }
    }
    process->id = (pid_t)event->values[0];
    process->path = ht_duplicate(ht_process_trace_text(process->trace, event->header.thread));
    ht_text_make_printable(process->path);
}

static void answer(const ht_process_set *set, const ht_ring_event *event) {
    if (event->values[0] > set->ring->answered_tickets) {
        set->ring->answered_tickets = event->values[0];
    }
}

/* The program goes on as soon as its pages have been read. */
static void take_census(ht_process_set *set, ht_recorded_process *process,
                        const ht_ring_event *event) {
    const pid_t thread = event->header.thread ? (pid_t)event->header.thread : process->id;
    ht_resident_pages pages = {0};
    if (!event->values[0]) {
        if (!process->has_ended) {
            ht_carry_census(process->trace, event->values[1], event->values[2]);
        }
        return;
    }
    const bool is_read = !process->has_ended && process->trace->output.stream &&
                         ht_resident_pages_read(&pages, process->id, thread);
    answer(set, event);
    if (is_read) {
        ht_add_census(process->trace, &pages, event->values[1], event->values[2]);
    }
    ht_resident_pages_free(&pages);
}

static bool take(ht_process_set *set, const ht_ring_event *event, ht_error *error) {
    ht_recorded_process *process = process_at(set, event->header.process);
    const ht_event_kind kind = event->header.kind;
    if (kind > HT_EVENT_OWN_MALLOC || (kind == HT_EVENT_START && process->path)) {
        return HT_FAIL(error, "the program wrote over the recording's memory");
    }
    if (kind == HT_EVENT_CENSUS) {
        take_census(set, process, event);
    } else if (kind == HT_EVENT_UNLOAD) {
        if (!process->has_ended) {
            ht_recorded_unload(&process->trace->stacks, &process->trace->trace, event->values[1]);
        }
        answer(set, event);
    }
    if (process->has_ended) {
        return true;
    }
    if (kind == HT_EVENT_START) {
        start_process(set, process, event);
    } else if (kind == HT_EVENT_OWN_MALLOC && !process->own_malloc) {
        process->own_malloc =
            ht_duplicate(ht_process_trace_text(process->trace, event->header.thread));
        ht_text_make_printable(process->own_malloc);
    } else if (kind == HT_EVENT_FORK && event->values[0] < HT_MOST_PROCESSES) {
        ht_recorded_process *child = process_at(set, event->values[0]);
        if (!child->path && !child->parent && child != process) {
            child->parent = process;
            ht_process_trace_inherit(child->trace, process->trace);
        }
    }
    return ht_process_trace_take(process->trace, event, error);
}

static void prefetch(const ht_process_set *set, const ht_ring_event *event) {
    const size_t number = event->header.process;
    const ht_process_trace *trace = number < set->count ? set->processes[number]->trace : NULL;
    if (trace) {
        ht_addresses_prefetch(&trace->heap, event->values[0]);
        ht_addresses_prefetch(&trace->stacks.stacks, event->values[2]);
    }
}

bool ht_processes_take(ht_process_set *set, const ht_ring_event *events, size_t count,
                       ht_error *error) {
    enum { AHEAD = 8 };
    for (size_t index = 0; index < count; index++) {
        if (index + AHEAD < count) {
            prefetch(set, &events[index + AHEAD]);
        }
        if (!take(set, &events[index], error)) {
            return false;
        }
    }
    return true;
}

void ht_processes_check(ht_process_set *set, const ht_ring *ring) {
    for (size_t number = 0; number < set->count; number++) {
        ht_recorded_process *process = set->processes[number];
        if (process->has_ended || process->id <= 0) {
            continue;
        }
        if (!process->end_count && kill(process->id, 0) != 0 && errno == ESRCH) {
            process->end_count = ring->claimed_count;
        }
        if (process->end_count && ring->read_count >= process->end_count) {
            end_process(set, process);
        }
    }
}

ht_recorded_process *ht_processes_leader(const ht_process_set *set) {
    ht_recorded_process *leader = set->best_ended;
    for (size_t number = 0; number < set->count; number++) {
        leader =
            rank_of(set->processes[number]) > rank_of(leader) ? set->processes[number] : leader;
    }
    return leader;
}

/* A daemon may be idle for long before it does anything. */
const ht_recorded_process *ht_processes_candidate(const ht_process_set *set) {
    const ht_recorded_process *leader = ht_processes_leader(set);
    const bool may_be_succeeded = !leader || !ht_process_trace_has_frames(leader->trace);
    for (size_t number = 0; number < set->count; number++) {
        const ht_recorded_process *process = set->processes[number];
        if (process->id <= 0 || process->has_ended || process->end_count) {
            continue;
        }
        const ht_recorded_process *origin = process;
        for (size_t step = 0; may_be_succeeded && !ht_is_launcher(process) && origin != leader &&
                              origin->parent && step < set->count;
             step++) {
            origin = origin->parent;
        }
        if (origin == leader || (!leader && origin != process)) {
            return process;
        }
    }
    return NULL;
}

void ht_processes_free(ht_process_set *set) {
    for (size_t number = 0; number < set->count; number++) {
        drop_trace(set->processes[number]);
        free(set->processes[number]->path);
        free(set->processes[number]->own_malloc);
        free(set->processes[number]);
    }
    free((void *)set->processes);
}
