#include "traces/sites/code_map.h"

#include "base/formats/json.h"
#include "traces/sites/function_name.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* Keys are numbered from 0 as they first come. */
static size_t number_of(json_t *numbers, const char *key) {
    if (!json_object_get(numbers, key)) {
        json_object_set_new_nocheck(numbers, key,
                                    json_integer((json_int_t)json_object_size(numbers)));
    }
    return (size_t)json_integer_value(json_object_get(numbers, key));
}

static size_t add_function(ht_code_map *map, json_t *numbers, const char *function) {
    char *plain = ht_name_without_template_arguments(function);
    const size_t number = number_of(numbers, plain);
    if (number == map->functions.count) {
        ht_texts_add(&map->functions, "%s", plain);
    }
    free(plain);
    return number;
}

static size_t add_line(ht_code_map *map, json_t *lines, json_t *functions, ht_stack_frame frame) {
    char *key = ht_format("%s\n%s\n%u\n%s", frame.function, frame.file, frame.line, frame.module);
    const size_t number = number_of(lines, key);
    free(key);
    if (number < map->line_count) {
        free(frame.function);
        return number;
    }
    map->lines[map->line_count++] = (ht_code_line){
        frame, ht_frame_role_of(frame.function, frame.file, frame.module, &map->stacks->wrappers),
        ht_is_own_module(frame.module), add_function(map, functions, frame.function)};
    return number;
}

void ht_code_map_add_wrappers(ht_code_map *map, const ht_texts *patterns) {
    for (size_t index = 0; patterns->count && index < map->line_count; index++) {
        ht_code_line *line = &map->lines[index];
        if (line->role == HT_CALLER &&
            ht_is_named_wrapper(line->frame.function, line->frame.module, patterns)) {
            line->role = HT_WRAPPER;
        }
    }
}

ht_code_map ht_code_map_make(const ht_call_stacks *stacks) {
    const size_t end = (size_t)stacks->location_count + 1;
    ht_code_map map = {.stacks = stacks, .starts = ht_allocate(end + 1, sizeof(size_t))};
    for (size_t location = 1; location < end; location++) {
        map.starts[location + 1] =
            map.starts[location] + ht_stack_frame_count(&stacks->locations[location]);
    }
    map.lines = ht_allocate(map.starts[end], sizeof *map.lines);
    map.location_lines = ht_allocate(map.starts[end], sizeof(size_t));
    json_t *lines = json_object();
    json_t *functions = json_object();
    for (uint32_t location = 1; location < end; location++) {
        for (size_t at = map.starts[location]; at < map.starts[location + 1]; at++) {
            map.location_lines[at] =
                add_line(&map, lines, functions,
                         ht_stack_frame_at(stacks, location, at - map.starts[location]));
        }
    }
    json_decref(lines);
    json_decref(functions);
    return map;
}

void ht_code_map_free(ht_code_map *map) {
    for (size_t index = 0; index < map->line_count; index++) {
        free(map->lines[index].frame.function);
    }
    free(map->lines);
    free(map->starts);
    free(map->location_lines);
    ht_texts_free(&map->functions);
}

size_t ht_code_map_stack(const ht_code_map *map, uint32_t stack,
                         size_t lines[HT_MOST_STACK_LINES]) {
    size_t count = 0;
    for (size_t index = 0; stack && index < map->stacks->stacks[stack].depth; index++) {
        const uint32_t location = map->stacks->stacks[stack].locations[index];
        for (size_t at = map->starts[location];
             at < map->starts[location + 1] && count < HT_MOST_STACK_LINES; at++) {
            lines[count++] = map->location_lines[at];
        }
    }
    return count;
}
