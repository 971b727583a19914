#include "harness/profile/sites/activity.h"

#include "allocators/internal/sizes.h"
#include "harness/profile/sites/timeline.h"
#include "traces/format.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    MOST_CELLS = 1200000,
    MOST_STRETCHES = 250000,
    MOST_PACKED_BYTES = 1500000,
    WORST_TICKS = 40,
    COLUMN_COUNT = 7
};

static double most_live(const ht_profile_tick *tick) {
    return (double)tick->peak_bytes;
}

static void set_apart(const ht_activity_log *log, size_t first, size_t last) {
    log->must_start[first] = log->must_start[last + 1] = true;
}

ht_activity_log ht_activity_start(const ht_profile *profile, const ht_profile_tick *ticks,
                                  size_t stack_count) {
    static ht_tick_figure *const figures[] = {ht_tick_work, ht_tick_calls, ht_tick_bytes,
                                              most_live};
    const size_t last = profile->last_tick;
    const ht_activity_log log = {.last_tick = last,
                                 .stride = last / MOST_STRETCHES + 1,
                                 .must_start = ht_allocate(last + 2, sizeof(bool)),
                                 .latest = ht_allocate(stack_count, sizeof(size_t)),
                                 .stack_count = stack_count,
                                 .most_cells = MOST_CELLS};
    set_apart(&log, 0, 0);
    set_apart(&log, profile->first_play, profile->last_play);
    for (size_t index = 0; ticks && last > WORST_TICKS && index < HT_LENGTH(figures); index++) {
        const double least =
            ht_ticks_quantile(ticks + 1, last, figures[index], 1 - WORST_TICKS / (double)last);
        for (size_t tick = 1; tick <= last; tick++) {
            if (figures[index](&ticks[tick]) > least) {
                set_apart(&log, tick, tick);
            }
        }
    }
    return log;
}

void ht_activity_free(ht_activity_log *log) {
    free(log->must_start);
    free(log->latest);
    free(log->cells);
    *log = (ht_activity_log){0};
}

static bool starts_stretch(const ht_activity_log *log, size_t tick) {
    return tick % log->stride == 0 || log->must_start[tick];
}

static uint32_t start_of(const ht_activity_log *log, size_t tick) {
    while (!starts_stretch(log, tick)) {
        tick--;
    }
    return (uint32_t)tick;
}

ht_activity_cell *ht_activity_add_cell(ht_activity_log *log, uint32_t stack) {
    log->cells = ht_make_room(log->cells, &log->room, log->count, sizeof *log->cells);
    log->cells[log->count++] = (ht_activity_cell){.stack = stack, .first_tick = log->start};
    log->latest[stack] = log->count;
    return &log->cells[log->count - 1];
}

/* Logs the cells again in their own room, with the present stride, and under `places` if it is
 * given. */
static void merge_cells(ht_activity_log *log, const size_t *places) {
    const size_t count = log->count;
    log->count = 0;
    memset(log->latest, 0, log->stack_count * sizeof *log->latest);
    for (size_t index = 0, tick = SIZE_MAX; index < count; index++) {
        const ht_activity_cell old = log->cells[index];
        log->start = old.first_tick == tick ? log->start : start_of(log, old.first_tick);
        tick = old.first_tick;
        ht_activity_cell *cell =
            ht_activity_of(log, places ? (uint32_t)places[old.stack] : old.stack);
        cell->allocations += old.allocations;
        cell->reallocs += old.reallocs;
        cell->frees += old.frees;
        cell->bytes += old.bytes;
        cell->held_change += old.held_change;
    }
}

void ht_activity_start_tick(ht_activity_log *log, size_t tick) {
    if (log->count > log->most_cells && log->stride <= log->last_tick) {
        log->stride *= 2;
        merge_cells(log, NULL);
        log->most_cells = ht_max(log->most_cells, log->count + log->count / 4);
        log->start = start_of(log, tick);
    }
    log->start = starts_stretch(log, tick) ? (uint32_t)tick : log->start;
}

/* ---- Packing ---- */

static void put_number(FILE *stream, uint64_t number) {
    unsigned char bytes[10];
    for (size_t index = 0, length = ht_varint_encode(bytes, number); index < length; index++) {
        putc_unlocked(bytes[index], stream);
    }
}

/* The cells by stack, and those of one stack in their order. Free it. */
static size_t *order_by_stack(const ht_activity_log *log) {
    size_t *firsts = ht_allocate(log->stack_count + 1, sizeof *firsts);
    size_t *order = ht_allocate(log->count, sizeof *order);
    for (size_t index = 0; index < log->count; index++) {
        firsts[log->cells[index].stack + 1]++;
    }
    for (size_t stack = 0; stack < log->stack_count; stack++) {
        firsts[stack + 1] += firsts[stack];
    }
    for (size_t index = 0; index < log->count; index++) {
        order[firsts[log->cells[index].stack]++] = index;
    }
    free(firsts);
    return order;
}

static void put_cells(const ht_activity_log *log, FILE *stream) {
    size_t *order = order_by_stack(log);
    put_number(stream, log->count);
    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        int64_t before = 0;
        for (size_t index = 0; index < log->count; index++) {
            const ht_activity_cell *cell = &log->cells[order[index]];
            const int64_t value = (int64_t[COLUMN_COUNT]){
                cell->stack, cell->first_tick,     cell->allocations, cell->reallocs,
                cell->frees, (int64_t)cell->bytes, cell->held_change}[column];
            put_number(stream, (uint64_t)(value >= before ? 2 * (value - before)
                                                          : 2 * (before - value) - 1));
            before = column < 2 ? value : 0;
        }
    }
    free(order);
}

static void pack(const ht_activity_log *log, ht_profile *profile) {
    char *plain = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&plain, &length);
    if (!stream) {
        abort();
    }
    for (size_t tick = 1, start = 0; tick <= log->last_tick + 1; tick++) {
        if (tick > log->last_tick || starts_stretch(log, tick)) {
            put_number(stream, tick - start);
            start = tick;
        }
    }
    put_number(stream, 0);
    put_cells(log, stream);
    fclose(stream);
    uLongf packed_length = compressBound(length);
    profile->activity = ht_reallocate(profile->activity, packed_length, 1);
    if (compress2(profile->activity, &packed_length, (const Bytef *)plain, length, 3) != Z_OK) {
        abort();
    }
    profile->activity_bytes = packed_length;
    free(plain);
}

void ht_activity_pack(ht_activity_log *log, const size_t *places, ht_profile *profile) {
    merge_cells(log, places);
    for (pack(log, profile);
         profile->activity_bytes > MOST_PACKED_BYTES && log->stride <= log->last_tick;
         pack(log, profile)) {
        log->stride *= 2;
        merge_cells(log, NULL);
    }
}
