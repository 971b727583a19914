#include "harness/profile/sites/site_log.h"

#include "allocators/internal/sizes.h"
#include "harness/profile/sites/ledger.h"
#include "harness/profile/sites/site_ticks.h"
#include "traces/import/read.h"
#include "traces/ticks.h"

#include <stdlib.h>

enum { LEAST_LONG_STEPS = 3, MOST_COPY_OPERATIONS = 64, MOST_GROWTH_FACTOR = 4 };

/* The builder's own record of an object will not serve. A tick ends here only when the next one's
 * first event comes, and by then the builder has applied that event. */
typedef struct ht_logged_object {
    uint64_t size;
    uint64_t born_size;
    uint64_t born_operation; /* 0 once it is dead */
    uint64_t copied_bytes;   /* by steps that no site has been charged with yet */
    uint32_t born_tick;
    uint32_t born_stack;
    uint32_t stack;      /* of its birth or its last resize */
    uint32_t sized_tick; /* of its birth or its last resize */
    uint32_t steps;      /* by which it, and the buffers that it replaced, grew in play */
} object;

static uint64_t operation_of(const ht_site_log *log) {
    return log->trace.summary.elapsed[HT_BY_OPERATION];
}

static ht_logged_site *site_of(const ht_site_log *log, uint32_t stack) {
    return &log->sites[log->stacks[stack].figures.site];
}

/* ---- Live bytes ---- */

/* A stack's bytes at the peak are noted only once they are about to change. */
static void note_peak(const ht_site_log *log, ht_logged_stack *stack) {
    if (stack->peak_number != log->peak_number) {
        stack->peak_number = log->peak_number;
        stack->figures.bytes_at_peak = stack->live_bytes;
    }
}

static void watch_peak(ht_site_log *log) {
    ht_profile *profile = log->profile;
    const uint64_t live = log->timeline.ticks[log->tick].live_bytes;
    if ((log->is_play || !profile->has_window) &&
        (live > profile->peak_bytes || !log->peak_number)) {
        profile->peak_bytes = live;
        profile->peak_tick = log->tick;
        log->peak_number++;
    }
}

static ht_logged_site *enter_site(ht_site_log *log, uint32_t stack) {
    ht_logged_site *site = site_of(log, stack);
    note_peak(log, &log->stacks[stack]);
    if (!site->is_in_tick) {
        site->is_in_tick = true;
        site->now = (ht_tick_leader){.tick = log->tick, .site = (size_t)(site - log->sites)};
        site->now_reallocs = 0;
        site->start_bytes = site->live_bytes;
        log->sites_in_tick[log->sites_in_tick_count++] = site->now.site;
    }
    return site;
}

static ht_logged_site *release(ht_site_log *log, const object *held) {
    ht_logged_site *site = enter_site(log, held->stack);
    log->stacks[held->stack].live_bytes -= held->size;
    ht_activity_of(&log->activity, held->stack)->held_change -= (int64_t)held->size;
    site->live_bytes -= held->size;
    site->live_objects--;
    log->timeline.ticks[log->tick].lua_bytes -= site->is_lua ? held->size : 0;
    return site;
}

static void count_in_play(ht_logged_site *site, ht_profile_stack *stack,
                          const ht_trace_event *event) {
    ht_profile_site *figures = &site->figures;
    figures->min_size = site->sizes.length ? ht_min(figures->min_size, event->size) : event->size;
    figures->most_live_objects = ht_max(figures->most_live_objects, site->live_objects);
    ht_histogram_add(&site->sizes, event->size);
    stack->allocations += event->kind == HT_TRACE_BIRTH;
    stack->bytes += event->bytes;
}

static void add_call(ht_call_sum *sum, uint64_t bytes) {
    sum->calls++;
    sum->bytes += bytes;
}

static void count_by_thread(ht_site_log *log, ht_logged_site *site, uint64_t bytes) {
    const ht_profile *profile = log->profile;
    ht_profile_site *figures = &site->figures;
    const bool is_loading = log->tick < profile->first_play;
    if (is_loading) {
        add_call(&figures->loading, bytes);
    }
    if (ht_trace_is_on_frame_thread(&log->trace, log->whole)) {
        return;
    }
    log->timeline.ticks[log->tick].side_calls++;
    if (log->is_play) {
        add_call(&figures->side_play, bytes);
        figures->side_ticks += site->last_side_tick != log->tick;
        site->last_side_tick = log->tick;
    } else if (is_loading || profile->last_play + 1 == profile->shutdown_tick) {
        add_call(is_loading ? &figures->side_loading : &figures->side_shutdown, bytes);
    }
}

/* Gives an object that was born or resized to the current stack. */
static void hold(ht_site_log *log, object *held, const ht_trace_event *event) {
    held->stack = log->trace.stack < log->stack_count ? log->trace.stack : 0;
    held->size = event->size;
    held->sized_tick = (uint32_t)log->tick;
    const bool is_birth = event->kind == HT_TRACE_BIRTH;
    ht_logged_site *site = enter_site(log, held->stack);
    ht_logged_stack *stack = &log->stacks[held->stack];
    ht_activity_cell *cell = ht_activity_of(&log->activity, held->stack);
    cell->allocations += is_birth;
    cell->reallocs += !is_birth;
    cell->bytes += event->bytes;
    cell->held_change += (int64_t)held->size;
    stack->live_bytes += held->size;
    site->live_bytes += held->size;
    site->live_objects++;
    if (site->is_lua) {
        log->timeline.ticks[log->tick].lua_bytes += held->size;
        if (log->tick <= log->profile->last_play) {
            ht_collections_note_birth(&log->collections);
        }
    }
    site->thread_bits |= (uint64_t)1 << event->thread % 64;
    site->figures.pool_allocations += is_birth && event->is_pooled;
    site->now.allocations++;
    site->now_reallocs += !is_birth;
    site->now.bytes += event->bytes;
    site->now.rise_bytes = ht_max(site->now.rise_bytes,
                                  site->live_bytes - ht_min(site->start_bytes, site->live_bytes));
    count_by_thread(log, site, event->bytes);
    if (log->is_play) {
        count_in_play(site, &stack->figures, event);
    }
}

/* ---- Mappings and hosts ---- */

static uint32_t stack_of(const ht_site_log *log, const ht_trace_event *event) {
    return event->stack < log->stack_count ? event->stack : 0;
}

static void log_mapping(ht_site_log *log, const ht_trace_event *event) {
    ht_logged_site *site = enter_site(log, stack_of(log, event));
    ht_activity_of(&log->activity, stack_of(log, event))->allocations++;
    site->figures.mappings++;
    site->last_mapping_tick = log->is_play ? log->tick : site->last_mapping_tick;
    site->now.allocations++;
    log->stacks[stack_of(log, event)].figures.allocations += log->is_play;
    count_by_thread(log, site, 0);
}

static void log_holding(ht_site_log *log, const ht_trace_event *event) {
    ht_logged_stack *stack = &log->stacks[stack_of(log, event)];
    ht_logged_site *site = enter_site(log, stack_of(log, event));
    if (event->slot != HT_NO_SLOT) {
        log->objects[event->slot].size = event->size;
    }
    ht_activity_cell *cell = ht_activity_of(&log->activity, stack_of(log, event));
    cell->bytes += event->bytes;
    cell->held_change += (int64_t)(event->size - event->old_size);
    stack->live_bytes += event->size - event->old_size;
    stack->figures.bytes += log->is_play ? event->bytes : 0;
    stack->figures.total_bytes += event->bytes;
    site->live_bytes += event->size - event->old_size;
    site->figures.loading.bytes += log->tick < log->profile->first_play ? event->bytes : 0;
    site->now.bytes += event->bytes;
    site->now.touched_bytes += event->touched_bytes;
    site->now.rise_bytes = ht_max(site->now.rise_bytes,
                                  site->live_bytes - ht_min(site->start_bytes, site->live_bytes));
    site->lent_bytes += event->lent_change;
    if (log->tick <= log->profile->last_play) {
        site->figures.lent_bytes = site->lent_bytes;
        site->figures.most_lent_bytes = ht_max(site->figures.most_lent_bytes, site->lent_bytes);
    }
}

/* ---- Scripts ---- */

static void count_survivor(ht_site_log *log, const object *held, ht_moment until) {
    ht_logged_site *site = site_of(log, held->stack);
    if (held->born_operation < until.operation && held->sized_tick <= until.tick) {
        ht_survivor_log_add(&site->survivor_log, &log->collections, log->profile,
                            (ht_moment){held->born_operation, held->sized_tick}, until.tick,
                            held->size);
    }
}

/* A block that is resized is in use. */
static void release_from_script(ht_site_log *log, const object *held, bool is_dead) {
    const ht_moment now = {operation_of(log), log->tick};
    if (site_of(log, held->stack)->is_lua && log->tick <= log->profile->last_play &&
        (is_dead || held->born_operation < log->collections.ended.operation)) {
        count_survivor(log, held,
                       is_dead
                           ? ht_collections_note_death(&log->collections, held->born_operation, now)
                           : now);
    }
}

static void count_last_survivors(ht_site_log *log) {
    for (const object *held = log->objects; held < log->objects + log->object_count; held++) {
        if (held->born_operation && site_of(log, held->stack)->is_lua) {
            count_survivor(log, held, (ht_moment){log->collections.ended.operation, SIZE_MAX});
        }
    }
}

/* ---- Buffers that grow ---- */

static void count_step(ht_site_log *log, object *grown, uint64_t old_size) {
    ht_logged_site *site = site_of(log, grown->stack);
    site->steps++;
    grown->copied_bytes += old_size;
    if (++grown->steps >= LEAST_LONG_STEPS) {
        site->long_steps += grown->steps == LEAST_LONG_STEPS ? LEAST_LONG_STEPS : 1;
        site->copied_bytes += grown->copied_bytes;
        grown->copied_bytes = 0;
    }
}

static void end_growth(ht_site_log *log, object *grown) {
    if (grown->steps >= LEAST_LONG_STEPS) {
        site_of(log, grown->stack)->buffers++;
        ht_histogram_add(&site_of(log, grown->stack)->final_sizes, grown->size);
    }
    grown->steps = 0;
    grown->copied_bytes = 0;
}

/* A vector allocates a larger buffer, copies, and frees the old one a moment later. */
static bool hand_over(ht_site_log *log, const object *old, ht_latest_birth latest) {
    object *larger = &log->objects[latest.slot];
    if (latest.operation <= old->born_operation || larger->born_operation != latest.operation ||
        operation_of(log) - latest.operation > MOST_COPY_OPERATIONS || larger->steps ||
        larger->size <= old->size || larger->size > MOST_GROWTH_FACTOR * old->size) {
        return false;
    }
    larger->steps = old->steps;
    larger->copied_bytes = old->copied_bytes;
    count_step(log, larger, old->size);
    return true;
}

/* ---- Lives ---- */

static void end_life(ht_site_log *log, const object *ended, bool is_freed) {
    const ht_profile *profile = log->profile;
    /* The trace does not show how the last tick would have ended. */
    if (ended->born_tick < (is_freed ? log->tick : profile->last_tick)) {
        log->stacks[ended->born_stack].has_survivors = true;
        log->stacks[ended->stack].has_survivors = true;
    }
    if (ended->born_tick < profile->first_play || ended->born_tick > profile->last_play) {
        return;
    }
    ht_logged_site *site = site_of(log, ended->born_stack);
    const uint64_t life = profile->has_frames ? log->tick - ended->born_tick
                                              : operation_of(log) - ended->born_operation;
    ht_histogram_add_exactly(&site->cells,
                             ht_bucket_of(ended->born_size) * (HT_NEVER_FREED + 1) +
                                 (is_freed ? ht_bucket_of(life) : HT_NEVER_FREED),
                             1);
    if ((!is_freed || life >= (profile->has_frames ? 1 : HT_SHORT_LIFE_OPERATIONS)) &&
        (!site->figures.survivors++ || ended->born_operation < site->first_survivor_operation)) {
        site->first_survivor_operation = ended->born_operation;
        site->figures.first_survivor_tick = ended->born_tick;
        site->figures.first_survivor_size = ended->born_size;
    }
}

static void log_birth(ht_site_log *log, const ht_trace_event *event) {
    log->objects = ht_make_room(log->objects, &log->object_room, event->slot, sizeof(object));
    log->object_count = ht_max(log->object_count, (size_t)event->slot + 1);
    object *born = &log->objects[event->slot];
    *born = (object){.born_size = event->size,
                     .born_operation = operation_of(log),
                     .born_tick = (uint32_t)log->tick};
    hold(log, born, event);
    born->born_stack = born->stack;
    log->stacks[born->stack].latest = log->latest_of_function[site_of(log, born->stack)->function] =
        (ht_latest_birth){born->born_operation, event->slot};
}

static void log_resize(ht_site_log *log, const ht_trace_event *event) {
    object *changed = &log->objects[event->slot];
    if (event->size < event->old_size) {
        end_growth(log, changed);
    }
    release_from_script(log, changed, false);
    release(log, changed);
    hold(log, changed, event);
    if (event->size > event->old_size && log->is_play) {
        count_step(log, changed, event->old_size);
    }
}

static void log_death(ht_site_log *log, const ht_trace_event *event) {
    object *dead = &log->objects[event->slot];
    release_from_script(log, dead, true);
    ht_logged_site *site = release(log, dead);
    site->lent_bytes += event->lent_change;
    site->now.frees++;
    ht_activity_of(&log->activity, dead->stack)->frees++;
    end_life(log, dead, true);
    if (!log->is_play || !(hand_over(log, dead, log->stacks[dead->stack].latest) ||
                           hand_over(log, dead, log->latest_of_function[site->function]))) {
        end_growth(log, dead);
    }
    dead->born_operation = 0;
}

/* ---- Ticks ---- */

static void start_tick(ht_site_log *log, size_t tick) {
    const ht_profile *profile = log->profile;
    log->tick = tick;
    log->tick_end = ht_trace_tick_end(log->whole, log->measure, profile->last_tick, tick);
    log->is_play = tick >= profile->first_play && tick <= profile->last_play;
    ht_timeline_reach(&log->timeline, tick);
    ht_activity_start_tick(&log->activity, tick);
    watch_peak(log);
    if (tick == profile->first_play) {
        ht_site_log_start_play(log);
    }
}

static void end_tick(ht_site_log *log) {
    ht_site_log_end_tick(log);
    if (log->tick == log->profile->last_play) {
        count_last_survivors(log);
    }
}

static void observe(void *observer, const ht_trace_event *event) {
    ht_site_log *log = observer;
    const uint64_t elapsed = log->trace.summary.elapsed[log->measure];
    const bool is_counted = log->measure == HT_BY_OPERATION;
    if (event->kind == HT_TRACE_WORK && !log->profile->has_frames) {
        return;
    }
    while ((!is_counted || event->kind <= HT_TRACE_DEATH) &&
           elapsed - is_counted >= log->tick_end) {
        end_tick(log);
        start_tick(log, log->tick + 1);
    }
    if (event->kind == HT_TRACE_BIRTH) {
        log_birth(log, event);
    } else if (event->kind == HT_TRACE_RESIZE) {
        log_resize(log, event);
    } else if (event->kind == HT_TRACE_DEATH) {
        log_death(log, event);
    } else if (event->kind == HT_TRACE_MAPPING) {
        log_mapping(log, event);
    } else if (event->kind == HT_TRACE_HOLDING) {
        log_holding(log, event);
    } else if (event->kind == HT_TRACE_TOUCH) {
        enter_site(log, stack_of(log, event))->now.touched_bytes += event->touched_bytes;
    } else if (event->kind == HT_TRACE_LEDGER || event->kind == HT_TRACE_RETENTION) {
        ht_log_memory(log, event);
    }
    ht_timeline_count(&log->timeline, log->tick, event);
    watch_peak(log);
}

static void finish(ht_site_log *log) {
    for (end_tick(log); log->tick < log->profile->last_tick; end_tick(log)) {
        start_tick(log, log->tick + 1);
    }
    for (size_t slot = 0; slot < log->object_count; slot++) {
        if (log->objects[slot].born_operation) {
            end_life(log, &log->objects[slot], false);
            end_growth(log, &log->objects[slot]);
        }
    }
    for (size_t stack = 0; stack < log->stack_count; stack++) {
        note_peak(log, &log->stacks[stack]);
    }
    log->profile->ticks = log->timeline.ticks;
    log->profile->tick_count = log->timeline.count;
    log->timeline = (ht_timeline){0};
}

bool ht_site_log_read(ht_site_log *log, const char *path, ht_error *error) {
    log->trace = (ht_trace_builder){.omits_mappings = !log->profile->knows_mappings,
                                    .wants_symbols = true,
                                    .observe = observe,
                                    .observer = log};
    log->latest_of_function = ht_allocate(log->function_count, sizeof(ht_latest_birth));
    log->sites_in_tick = ht_allocate(log->site_count, sizeof(size_t));
    start_tick(log, 0);
    const bool is_read = ht_trace_read(path, &log->trace, error) &&
                         (operation_of(log) == log->whole->elapsed[HT_BY_OPERATION] ||
                          HT_FAIL(error, "%s: it changed while it was being read", path));
    if (is_read) {
        finish(log);
    }
    return is_read;
}

void ht_site_log_free(ht_site_log *log) {
    for (ht_logged_site *site = log->sites; site < log->sites + log->site_count; site++) {
        free(site->allocations_per_tick.entries);
        free(site->reallocs_per_tick.entries);
        free(site->bytes_per_tick.entries);
        free(site->sizes.entries);
        free(site->cells.entries);
        free(site->final_sizes.entries);
        free(site->bins);
        free(site->survivor_log);
    }
    ht_activity_free(&log->activity);
    free(log->sites);
    free(log->stacks);
    free(log->timeline.ticks);
    free(log->objects);
    free(log->latest_of_function);
    free(log->sites_in_tick);
    ht_trace_free(&log->trace);
}
