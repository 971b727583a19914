#include "base/quantity.h"
#include "harness/report/charts/chart_makers.h"
#include "harness/report/charts/scenario_chart.h"

#include <math.h>

static size_t nearest_frame(const ht_heap_map *map, double tick) {
    size_t frame = 0;
    while (frame + 1 < map->frame_count &&
           (double)(map->ticks[frame] + map->ticks[frame + 1]) < 2 * tick) {
        frame++;
    }
    return frame;
}

/* Leaves out the cells that no frame holds, such as room that was reserved and never touched. */
static ht_heap_map held_part(const ht_heap_map *whole) {
    ht_heap_map map = *whole;
    map.cell_count = 0;
    for (size_t cell = 0; cell < whole->cell_count; cell++) {
        bool is_held = false;
        for (size_t frame = 0; frame < whole->frame_count; frame++) {
            map.percents[frame][map.cell_count] = whole->percents[frame][cell];
            is_held = is_held || whole->percents[frame][cell] != HT_NOT_HELD;
        }
        map.cell_count += is_held;
    }
    return map;
}

/* Frames need not be evenly spaced, and columns are, so there are several to a frame. */
static ht_raster raster_of(const ht_heap_map *map) {
    static const int STEPS = 2 * HT_MAP_FRAMES;
    const double last_tick = fmax((double)map->ticks[map->frame_count - 1], 0.5);
    ht_raster raster = {.title = "live share of what is held",
                        .column_count = STEPS + 1,
                        .row_count = map->cell_count > 1 ? map->cell_count : 2,
                        .column_width = last_tick / STEPS,
                        .row_height = (double)map->cell_bytes};
    raster.shares = ht_allocate(raster.column_count * raster.row_count, sizeof *raster.shares);
    for (size_t column = 0; column < raster.column_count; column++) {
        const uint8_t *percents =
            map->percents[nearest_frame(map, (double)column * raster.column_width)];
        for (size_t row = 0; row < raster.row_count; row++) {
            const bool is_held = row < map->cell_count && percents[row] != HT_NOT_HELD;
            raster.shares[row * raster.column_count + column] =
                is_held ? (double)percents[row] / 100 : NAN;
        }
    }
    return raster;
}

ht_chart ht_heap_map_chart(const ht_scenario *scenario, const ht_case *measured,
                           const ht_heap_map *whole, ht_tick_range range) {
    const ht_heap_map held = held_part(whole);
    const ht_heap_map *map = &held;
    if (!map->cell_count) {
        return (ht_chart){0};
    }
    const ht_axis addresses = {"address, less what was never used", HT_OPTION_BYTES, false,
                               (double)(map->cell_count * map->cell_bytes)};
    ht_chart chart = ht_start_tick_chart("Heap map", scenario, measured, range, addresses);
    ht_texts_add(
        &chart.notes,
        "Dark is full, yellow is empty, and white is not held. Cells of %s, sampled at %s ticks.",
        ht_show_bytes((double)map->cell_bytes).text, ht_show_count((double)map->frame_count).text);
    chart.raster = raster_of(map);
    return chart;
}
