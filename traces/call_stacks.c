#include "traces/call_stacks.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static char *printable_copy(const char *text) {
    char *copy = ht_duplicate(text);
    ht_text_make_printable(copy);
    return copy;
}

uint32_t ht_add_module(ht_call_stacks *stacks, ht_record_writer *writer, const char *path,
                       const char *build_id) {
    const uint32_t number = ++stacks->module_count;
    stacks->modules =
        ht_make_room(stacks->modules, &stacks->module_room, number, sizeof(ht_module));
    stacks->modules[number] = (ht_module){printable_copy(path), printable_copy(build_id), 0};
    ht_write_payload(writer, HT_TAG_MODULE, NULL, 0, (const char *[]){path, build_id, NULL});
    return number;
}

uint32_t ht_add_location(ht_call_stacks *stacks, ht_record_writer *writer, uint32_t module,
                         uint64_t offset) {
    const uint32_t number = ++stacks->location_count;
    stacks->locations =
        ht_make_room(stacks->locations, &stacks->location_room, number, sizeof(ht_location));
    stacks->locations[number] = (ht_location){.module = module, .offset = offset};
    ht_write_payload(writer, HT_TAG_LOCATION, (uint64_t[]){module, offset}, 2, NULL);
    return number;
}

uint32_t ht_add_call_stack(ht_call_stacks *stacks, ht_record_writer *writer,
                           const uint32_t *locations, size_t depth) {
    const uint32_t number = ++stacks->stack_count;
    uint64_t numbers[HT_MOST_STACK_DEPTH];
    depth = depth < HT_MOST_STACK_DEPTH ? depth : HT_MOST_STACK_DEPTH;
    stacks->stacks =
        ht_make_room(stacks->stacks, &stacks->stack_room, number, sizeof(ht_call_stack));
    stacks->stacks[number] =
        (ht_call_stack){.depth = depth, .locations = ht_allocate(depth, sizeof *locations)};
    for (size_t index = 0; index < depth; index++) {
        numbers[index] = stacks->stacks[number].locations[index] = locations[index];
    }
    ht_write_payload(writer, HT_TAG_CALLERS, numbers, depth, NULL);
    return number;
}

void ht_add_symbol(ht_call_stacks *stacks, ht_record_writer *writer, uint32_t location,
                   const char *function, const char *file, uint32_t line) {
    ht_location *place = &stacks->locations[location];
    place->symbols = ht_reallocate(place->symbols, place->symbol_count + 1, sizeof(ht_symbol));
    place->symbols[place->symbol_count++] =
        (ht_symbol){printable_copy(function), printable_copy(file), line};
    ht_write_payload(writer, HT_TAG_SYMBOL, (uint64_t[]){location, line}, 2,
                     (const char *[]){function, file, NULL});
}

void ht_add_wrapper(ht_call_stacks *stacks, ht_record_writer *writer, const char *function) {
    ht_texts_add(&stacks->wrappers, "%s", function);
    ht_write_payload(writer, HT_TAG_WRAPPER, NULL, 0, (const char *[]){function, NULL});
}

void ht_mark_stack_broken(ht_call_stacks *stacks, ht_record_writer *writer, uint32_t stack) {
    stacks->stacks[stack].is_broken = true;
    ht_write_record(writer, HT_RECORD_TAGGED, HT_TAG_BROKEN_STACK, stack);
}

uint64_t ht_count_broken_calls(const ht_call_stacks *stacks) {
    uint64_t count = 0;
    for (size_t number = 1; number <= stacks->stack_count; number++) {
        count += stacks->stacks[number].is_broken ? ht_stack_calls(&stacks->stacks[number]) : 0;
    }
    return count;
}

void ht_call_stacks_free(ht_call_stacks *stacks) {
    for (size_t number = 1; number <= stacks->module_count; number++) {
        free(stacks->modules[number].path);
        free(stacks->modules[number].build_id);
    }
    for (size_t number = 1; number <= stacks->location_count; number++) {
        const ht_location *place = &stacks->locations[number];
        for (size_t index = 0; index < place->symbol_count; index++) {
            free(place->symbols[index].function);
            free(place->symbols[index].file);
        }
        free(place->symbols);
    }
    for (size_t number = 1; number <= stacks->stack_count; number++) {
        free(stacks->stacks[number].locations);
    }
    free(stacks->modules);
    free(stacks->locations);
    free(stacks->stacks);
    ht_texts_free(&stacks->wrappers);
    *stacks = (ht_call_stacks){0};
}

size_t ht_stack_frame_count(const ht_location *location) {
    return location->symbol_count ? location->symbol_count : 1;
}

ht_stack_frame ht_stack_frame_at(const ht_call_stacks *stacks, uint32_t location, size_t index) {
    const ht_location *place = &stacks->locations[location];
    const ht_symbol symbol = place->symbol_count ? place->symbols[index] : (ht_symbol){"", "", 0};
    const char *module = place->module ? stacks->modules[place->module].path : "";
    char *function = *symbol.function ? ht_duplicate(symbol.function)
                                      : ht_format("%s%s0x%" PRIx64, basename(module),
                                                  *module ? "+" : "", place->offset);
    const bool is_nameless = !*symbol.function && !*symbol.file;
    return (ht_stack_frame){function, symbol.file,   is_nameless ? 0 : symbol.line,
                            module,   place->offset, is_nameless ? symbol.line : 0};
}

bool ht_is_library_name(const char *name) {
    return ht_text_ends_with(name, ".so") || fnmatch("*.so.[0-9]*", name, 0) == 0;
}

bool ht_is_own_module(const char *path) {
    return !ht_is_library_name(path) ||
           !(ht_text_starts_with(path, "/usr/lib") || ht_text_starts_with(path, "/lib"));
}

bool ht_is_driver_module(const char *path) {
    static const char *const patterns[] = {
        "*_dri.so*",   "libgallium*", "libLLVM*",       "libvulkan_*", "libnvidia*", "libGLX*",
        "libEGL*",     "libGL.so*",   "libGLdispatch*", "libglapi*",   "libdrm*",    "libgbm*",
        "libcuda.so*", "amdvlk*",     "libmali*",       "libVkLayer*"};
    bool is_one = false;
    for (size_t index = 0; index < HT_LENGTH(patterns); index++) {
        is_one |= fnmatch(patterns[index], basename(path), 0) == 0;
    }
    return is_one;
}
