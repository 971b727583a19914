#include "harness/run/store/heap_map_csv.h"

#include "base/memory.h"
#include "base/os/files.h"
#include "harness/run/store/folder.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_MAP_BYTES = 1 << 20 };

static void put_map(FILE *stream, const ht_heap_map *map) {
    fputs("tick", stream);
    for (size_t cell = 0; cell < map->cell_count; cell++) {
        fprintf(stream, ",%" PRIu64, cell * map->cell_bytes);
    }
    for (size_t frame = 0; frame < map->frame_count; frame++) {
        fprintf(stream, "\n%" PRIu64, map->ticks[frame]);
        for (size_t cell = 0; cell < map->cell_count; cell++) {
            fprintf(stream, map->percents[frame][cell] > 100 ? "," : ",%d",
                    map->percents[frame][cell]);
        }
    }
    fputc('\n', stream);
}

bool ht_case_write_heap_map(const ht_run *run, ht_case *measured, const ht_heap_map *map,
                            ht_error *error) {
    if (!map->frame_count || map->frame_count > HT_MAP_FRAMES || !map->cell_count ||
        map->cell_count > HT_MAP_CELLS) {
        return true;
    }
    free(measured->heap_map.file);
    measured->heap_map = (ht_heap_map_file){ht_format("maps/%s", measured->series),
                                            map->frame_count, map->cell_count, map->cell_bytes};
    char *path = ht_run_path(run, measured->heap_map.file, error);
    ht_output output;
    const bool is_open = path && ht_output_open(&output, path, error);
    free(path);
    if (is_open) {
        put_map(output.stream, map);
    }
    return is_open && ht_output_commit(&output, error);
}

/* Returns NULL if no number of at most `most` starts here. */
static const char *scan_number(const char *cursor, uint64_t most, uint64_t *value) {
    char *end = NULL;
    *value = *cursor >= '0' && *cursor <= '9' ? strtoull(cursor, &end, 10) : 0;
    return *value <= most ? end : NULL;
}

static bool parse_map(const char *text, ht_heap_map *map) {
    const char *cursor = strchr(text, '\n');
    for (size_t frame = 0; cursor && frame < map->frame_count; frame++) {
        cursor = *cursor == '\n' ? scan_number(cursor + 1, UINT32_MAX, &map->ticks[frame]) : NULL;
        for (size_t cell = 0; cursor && cell < map->cell_count; cell++) {
            uint64_t percent = HT_NOT_HELD;
            cursor = *cursor == ',' ? cursor + 1 : NULL;
            if (cursor && !strchr(",\r\n", *cursor)) {
                cursor = scan_number(cursor, 100, &percent);
            }
            map->percents[frame][cell] = (uint8_t)percent;
        }
        cursor = cursor && (!frame || map->ticks[frame] > map->ticks[frame - 1]) ? cursor : NULL;
        cursor = cursor && *cursor == '\r' ? cursor + 1 : cursor;
    }
    return cursor && *cursor == '\n';
}

bool ht_case_read_heap_map(const ht_run *run, const ht_case *measured, ht_heap_map *map,
                           ht_error *error) {
    const ht_heap_map_file *named = &measured->heap_map;
    memset(map, 0, sizeof *map);
    if (!*named->file) {
        return true;
    }
    map->frame_count = named->frames;
    map->cell_count = named->cells;
    map->cell_bytes = named->cell_bytes;
    const bool is_sane = map->frame_count - 1 < HT_MAP_FRAMES &&
                         map->cell_count - 1 < HT_MAP_CELLS &&
                         map->cell_bytes - 1 < (uint64_t)1 << 48;
    char *path = ht_run_path(run, named->file, error);
    char *text = path ? ht_file_read(path, MOST_MAP_BYTES, NULL, error) : NULL;
    const bool is_read =
        text &&
        ((is_sane && parse_map(text, map)) ||
         HT_FAIL(error, "%s: cut off or damaged: not the heap map that run.json describes", path));
    free(text);
    free(path);
    return is_read;
}
