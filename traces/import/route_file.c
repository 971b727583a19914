#include "traces/import/route_file.h"

#include "allocators/internal/sizes.h"
#include "base/temporary.h"
#include "traces/import/copy_rewriter.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* A container may build its new element, or copy a few, before it frees its old buffer. */
enum { MOST_OPERATIONS_IN_A_LINK = 8 };

typedef struct {
    uint64_t note_offset;
    uint64_t last_operation; /* that gave it its size; 0 once it is dead */
    uint32_t size;
    uint32_t first_size; /* as its note has it */
    uint32_t largest_size;
    uint32_t growth_steps;
    uint32_t frame; /* of its birth */
    uint32_t stack; /* the first that gave it a route; or, once freed, the slot freed before it */
    uint8_t routes;
    uint8_t noted_routes;
    uint8_t possible_routes; /* 0 if it has no note */
} object;

/* The latest birth of a thread that may turn out to replace an older buffer. */
typedef struct {
    uint64_t operation; /* 0 for none */
    uint64_t age;       /* in that thread's operations */
    uint32_t slot;
} candidate;

typedef struct {
    size_t live;
    size_t by_class[HT_CLASS_COUNT];
    uint64_t frame_bytes;
    size_t thread; /* the first to use it, plus one */
} route_tally;

typedef struct {
    const ht_route_choice *choice;
    ht_route_file *file;
    ht_trace_measure frame_measure;
    uint8_t *possible_routes; /* by stack: those that any of its objects comes to take */
    object *objects;
    size_t slot_room;
    uint32_t slot_count;
    uint32_t live_count;
    uint32_t last_freed;
    uint32_t stack;
    unsigned traits;
    size_t thread;
    uint32_t frame;
    uint64_t operation;
    uint64_t frame_operation; /* the last before a tick of any kind */
    candidate candidates[HT_TRACE_MOST_THREADS];
    route_tally tallies[HT_ROUTES_MAX];
    ht_copy_rewriter rewriter;
} routing;

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `route`. */
#define FOR_EACH_ROUTE(route, bits)                                                                \
    for (unsigned rest = (bits), route = 0; rest; rest >>= 1, (route)++)                           \
        if (rest & 1)
/* NOLINTEND(bugprone-macro-parentheses) */

static uint8_t routes_here(const routing *state) {
    return state->choice->routes_of_stack[state->stack];
}

static uint32_t take_slot(routing *state) {
    if (state->live_count++ < state->slot_count) {
        const uint32_t slot = state->last_freed;
        state->last_freed = state->objects[slot].stack;
        return slot;
    }
    state->objects =
        ht_make_room(state->objects, &state->slot_room, state->slot_count, sizeof(object));
    return state->slot_count++;
}

static void free_slot(routing *state, uint32_t slot) {
    state->objects[slot] = (object){.stack = state->last_freed};
    state->last_freed = slot;
    state->live_count--;
}

static bool is_birth(ht_record record) {
    return record.kind == HT_RECORD_BIRTH || record.kind == HT_RECORD_POOL_BIRTH;
}

static bool is_tag(ht_record record, ht_record_tag tag) {
    return record.kind == HT_RECORD_TAGGED && record.value == tag;
}

/* Only the births of these stacks need a note, which keeps the copy small. */
static void find_possible_routes(routing *state) {
    ht_rewriter_rewind(&state->rewriter);
    for (ht_record record; ht_rewriter_next(&state->rewriter, &record);) {
        if (is_tag(record, HT_TAG_STACK)) {
            state->stack = (uint32_t)record.extra;
        } else if (is_birth(record)) {
            const uint32_t slot = take_slot(state);
            state->objects[slot].stack = state->stack;
            state->possible_routes[state->stack] |= routes_here(state);
        } else if (record.kind == HT_RECORD_RESIZE) {
            state->possible_routes[state->objects[record.value].stack] |= routes_here(state);
        } else if (record.kind == HT_RECORD_DEATH) {
            free_slot(state, (uint32_t)record.value);
        }
    }
    state->stack = state->slot_count = state->live_count = 0;
}

/* ---- Figures ---- */

static void count_thread(routing *state, unsigned route) {
    route_tally *tally = &state->tallies[route];
    tally->thread = tally->thread ? tally->thread : state->thread + 1;
    state->file->routes[route].is_shared |= tally->thread != state->thread + 1;
}

static void count_in(routing *state, const object *counted, uint64_t alignment) {
    const size_t size_class = ht_size_class(counted->size);
    FOR_EACH_ROUTE(route, counted->possible_routes) {
        ht_route_figures *figures = &state->file->routes[route];
        route_tally *tally = &state->tallies[route];
        figures->min_size =
            figures->peak_objects ? ht_min(figures->min_size, counted->size) : counted->size;
        figures->max_size = ht_max(figures->max_size, counted->size);
        figures->max_alignment = ht_max(figures->max_alignment, alignment);
        figures->peak_objects = ht_max(figures->peak_objects, ++tally->live);
        figures->class_peaks[size_class] =
            ht_max(figures->class_peaks[size_class], ++tally->by_class[size_class]);
        tally->frame_bytes += state->frame && counted->routes >> route & 1 ? counted->size : 0;
        figures->peak_frame_bytes = ht_max(figures->peak_frame_bytes, tally->frame_bytes);
        count_thread(state, route);
    }
}

static void count_out(routing *state, uint8_t routes, size_t size) {
    FOR_EACH_ROUTE(route, routes) {
        state->tallies[route].live--;
        state->tallies[route].by_class[ht_size_class(size)]--;
        count_thread(state, route);
    }
}

/* At its death or the trace's end, all is known of an object. */
static void settle(routing *state, const object *settled) {
    const bool outlives = settled->frame != state->frame;
    if (outlives || settled->routes != settled->noted_routes ||
        settled->largest_size != settled->first_size) {
        const ht_route_note note = {settled->largest_size, 0, settled->routes, outlives};
        ht_rewriter_change(&state->rewriter, settled->note_offset, &note, sizeof note);
    }
    FOR_EACH_ROUTE(route, settled->routes) {
        ht_route_figures *figures = &state->file->routes[route];
        figures->objects++;
        figures->bytes += settled->largest_size;
        figures->outliving += outlives;
        figures->growth_steps += settled->growth_steps;
    }
    if (settled->routes) {
        ht_routed_site *site = &state->file->sites[state->choice->sites->of_stack[settled->stack]];
        site->objects++;
        site->outliving += outlives;
    }
}

/* ---- Operations ---- */

static void take_birth(routing *state, uint32_t size) {
    const uint32_t slot = take_slot(state);
    const uint64_t alignment = (uint64_t)1 << (state->traits & HT_ALIGNMENT_BITS);
    object *born = &state->objects[slot];
    *born = (object){0};
    if (!state->possible_routes[state->stack] || alignment > HT_MOST_ROUTED_ALIGNMENT) {
        return;
    }
    const uint8_t routes = routes_here(state);
    const ht_route_note note = {size, 0, routes, false};
    const unsigned char head[] = {(HT_TAG_ROUTE << 3 | HT_RECORD_TAGGED | 0x80) & 0xFF,
                                  HT_TAG_ROUTE >> 4, sizeof note};
    ht_rewriter_add(&state->rewriter, head, sizeof head);
    *born = (object){.note_offset = ht_rewriter_add(&state->rewriter, &note, sizeof note),
                     .last_operation = state->operation,
                     .size = size,
                     .first_size = size,
                     .largest_size = size,
                     .frame = state->frame,
                     .stack = state->stack,
                     .routes = routes,
                     .noted_routes = routes,
                     .possible_routes = state->possible_routes[state->stack]};
    count_in(state, born, alignment);
    if ((routes & state->choice->reserving_routes) && !(state->traits & HT_ZEROED)) {
        state->candidates[state->thread] = (candidate){state->operation, 0, slot};
    }
}

static void take_resize(routing *state, object *changed, uint32_t size) {
    const uint32_t old_size = changed->size;
    if (changed->possible_routes) {
        changed->stack = changed->routes ? changed->stack : state->stack;
        changed->routes |= routes_here(state);
        changed->size = size;
        changed->largest_size = (uint32_t)ht_max(changed->largest_size, size);
        changed->growth_steps++;
        changed->last_operation = state->operation;
        count_in(state, changed, 0);
        count_out(state, changed->possible_routes, old_size);
    }
}

/* Returns the larger buffer that was allocated just before, to replace this one; or NULL. */
static object *find_replacement(routing *state, const object *dying) {
    const candidate *latest = &state->candidates[state->thread];
    object *larger = &state->objects[latest->slot];
    if (latest->operation <= state->frame_operation ||
        larger->last_operation != latest->operation || dying->last_operation >= latest->operation ||
        dying->size >= larger->size || dying->routes != larger->routes ||
        dying->possible_routes != larger->possible_routes) {
        return NULL;
    }
    const size_t *sites = state->choice->sites->of_stack;
    const bool is_one_site = sites[dying->stack] == sites[larger->stack];
    return latest->age <= (is_one_site ? MOST_OPERATIONS_IN_A_LINK : 1) ? larger : NULL;
}

static void take_death(routing *state, uint32_t slot) {
    const object *dying = &state->objects[slot];
    object *larger = dying->routes ? find_replacement(state, dying) : NULL;
    count_out(state, dying->possible_routes, dying->size);
    if (larger) {
        const ht_route_note note = {.replaces = slot + 1};
        ht_rewriter_change(&state->rewriter, larger->note_offset, &note, sizeof note);
        object chain = *dying;
        chain.last_operation = state->operation;
        chain.size = larger->size;
        chain.largest_size = (uint32_t)ht_max(chain.largest_size, larger->size);
        chain.growth_steps++;
        *larger = chain;
    } else if (dying->possible_routes) {
        settle(state, dying);
    }
    free_slot(state, slot);
}

static void take_operation(routing *state, ht_record record) {
    state->operation++;
    state->candidates[state->thread].age++;
    if (record.kind == HT_RECORD_DEATH) {
        take_death(state, (uint32_t)record.value);
    } else if (record.kind == HT_RECORD_RESIZE) {
        take_resize(state, &state->objects[record.value], (uint32_t)record.extra);
    } else {
        take_birth(state, (uint32_t)record.value);
    }
    state->traits = 0;
}

static void take_tick(routing *state, ht_trace_measure measure) {
    state->frame_operation = state->operation;
    if (measure == state->frame_measure) {
        state->frame++;
        for (size_t route = 0; route < HT_ROUTES_MAX; route++) {
            state->tallies[route].frame_bytes = 0;
        }
    }
}

static void take_record(routing *state, ht_record record) {
    if (record.kind == HT_RECORD_MARKS || record.kind == HT_RECORD_CLOCK) {
        take_tick(state, record.kind == HT_RECORD_MARKS ? HT_BY_MARK : HT_BY_CLOCK);
    } else if (record.kind < HT_RECORD_ODDITY) {
        take_operation(state, record);
    } else if (is_tag(record, HT_TAG_STACK)) {
        state->stack = (uint32_t)record.extra;
        return;
    } else if (is_tag(record, HT_TAG_TRAITS)) {
        state->traits = (unsigned)record.extra;
    } else if (is_tag(record, HT_TAG_THREAD)) {
        state->thread = record.extra;
    }
    ht_rewriter_keep(&state->rewriter);
}

static void rewrite(routing *state) {
    ht_copy_rewriter *rewriter = &state->rewriter;
    find_possible_routes(state);
    ht_rewriter_rewind(rewriter);
    ht_rewriter_add(rewriter, HT_TRACE_MAGIC, HT_TRACE_HEADER_BYTES);
    for (ht_record record; ht_rewriter_next(rewriter, &record);) {
        take_record(state, record);
    }
    ht_rewriter_keep(rewriter);
    for (size_t slot = 0; slot < state->slot_count; slot++) {
        if (state->objects[slot].possible_routes) {
            settle(state, &state->objects[slot]);
        }
    }
    ht_rewriter_flush(rewriter);
}

/* ---- The file ---- */

typedef struct cached_file {
    struct cached_file *earlier;
    const ht_sites *sites;
    uint8_t *routes_of_stack;
    uint8_t reserving_routes;
    ht_route_file file;
} cached_file;

static cached_file *latest_file;

/* Returns an errno, or 0. */
static int write_copy(const ht_replay_file *source, const ht_route_choice *choice,
                      ht_route_file *file) {
    routing *state = ht_allocate(1, sizeof *state);
    ht_copy_rewriter *rewriter = &state->rewriter;
    state->choice = choice;
    state->file = file;
    state->frame_measure = ht_trace_measure_of(&source->kept);
    state->possible_routes = ht_allocate(choice->sites->stack_count, 1);
    rewriter->source = open(source->path, O_RDONLY | O_CLOEXEC);
    rewriter->target = rewriter->source < 0 ? -1 : ht_temporary_file();
    rewriter->cause = rewriter->target < 0 ? errno : 0;
    rewrite(state);
    ht_text_copy(file->path, sizeof file->path, ht_descriptor_path(rewriter->target).text);
    const int cause = rewriter->cause;
    if (rewriter->source >= 0) {
        close(rewriter->source);
    }
    free(state->possible_routes);
    free(state->objects);
    free(state);
    return cause;
}

const ht_route_file *ht_route_file_make(const ht_replay_file *source, const ht_route_choice *choice,
                                        ht_error *error) {
    const size_t stack_count = choice->sites->stack_count;
    for (const cached_file *known = latest_file; known; known = known->earlier) {
        if (known->sites == choice->sites && known->reserving_routes == choice->reserving_routes &&
            memcmp(known->routes_of_stack, choice->routes_of_stack, stack_count) == 0) {
            return &known->file;
        }
    }
    ht_route_file file = {.sites = ht_allocate(choice->sites->count, sizeof *file.sites)};
    for (size_t stack = 0; stack < stack_count; stack++) {
        if (choice->routes_of_stack[stack]) {
            file.sites[choice->sites->of_stack[stack]].routes |= choice->routes_of_stack[stack];
        }
    }
    const int cause = write_copy(source, choice, &file);
    if (cause) {
        free(file.sites);
        ht_error_set(
            error, "cannot keep a working copy of the trace in %s: %s (TMPDIR chooses the folder)",
            ht_temporary_folder(), strerror(cause));
        return NULL;
    }
    cached_file *made = ht_allocate(1, sizeof *made);
    *made = (cached_file){latest_file, choice->sites,
                          memcpy(ht_allocate(stack_count, 1), choice->routes_of_stack, stack_count),
                          choice->reserving_routes, file};
    latest_file = made;
    return &made->file;
}
