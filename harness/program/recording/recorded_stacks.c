#include "harness/program/recording/recorded_stacks.h"

#include "harness/program/protocol/ring.h"
#include "traces/sites/symbols.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void ht_recorded_module(ht_recorded_stacks *known, const uint64_t *values, const char *build_id,
                        const char *path) {
    for (size_t index = 0; index < known->module_count; index++) {
        ht_mapped_module *closed = &known->modules[index];
        if (closed->start < values[1] && values[0] < closed->end) {
            closed->start = closed->end = 0;
            ht_addresses_free(&known->locations);
        }
    }
    known->modules = ht_make_room(known->modules, &known->module_room, known->module_count,
                                  sizeof(ht_mapped_module));
    known->modules[known->module_count++] = (ht_mapped_module){
        values[0], values[1], values[2], ht_duplicate(build_id), ht_duplicate(path), 0, 0};
}

static void close_file(ht_mapped_module *module) {
    if (module->file) {
        close(module->file);
    }
    module->file = 0;
}

void ht_recorded_unload(ht_recorded_stacks *known, ht_trace_builder *trace, uint64_t start) {
    for (ht_mapped_module *module = known->modules; module < known->modules + known->module_count;
         module++) {
        if (module->start == start && module->file) {
            ht_resolve_module(&trace->stacks, &trace->writer, module->number);
            trace->stacks.modules[module->number].file = 0;
            close_file(module);
        }
    }
}

static void add_module(ht_mapped_module *module, ht_trace_builder *trace) {
    module->number = ht_add_module(&trace->stacks, &trace->writer, module->path, module->build_id);
    if (!ht_text_starts_with(module->path, "/usr/") && !ht_text_starts_with(module->path, "/lib")) {
        const int file = open(module->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        trace->stacks.modules[module->number].file = module->file = file > 0 ? file : 0;
    }
}

void ht_recorded_modules_copy(ht_recorded_stacks *to, const ht_recorded_stacks *from) {
    for (size_t index = 0; index < from->module_count; index++) {
        const ht_mapped_module *module = &from->modules[index];
        ht_recorded_module(to, (uint64_t[]){module->start, module->end, module->bias},
                           module->build_id, module->path);
    }
}

/* Code outside every module, as from a JIT compiler, keeps its address. */
static uint32_t add_location(ht_recorded_stacks *known, ht_trace_builder *trace, uint64_t address) {
    for (size_t index = 0; index < known->module_count; index++) {
        ht_mapped_module *module = &known->modules[index];
        if (address > module->start && address <= module->end) {
            if (!module->number) {
                add_module(module, trace);
            }
            return ht_add_location(&trace->stacks, &trace->writer, module->number,
                                   address - module->bias);
        }
    }
    return ht_add_location(&trace->stacks, &trace->writer, 0, address);
}

void ht_recorded_stack(ht_recorded_stacks *known, ht_trace_builder *trace, uint64_t key,
                       const uint64_t *addresses, size_t depth) {
    uint32_t locations[HT_RECORDED_DEPTH];
    if (!depth || depth > HT_RECORDED_DEPTH || ht_addresses_hold(&known->stacks, key)) {
        return;
    }
    for (size_t index = 0; index < depth; index++) {
        locations[index] = ht_addresses_find(&known->locations, addresses[index]);
        if (locations[index] == HT_NO_SLOT) {
            locations[index] = add_location(known, trace, addresses[index]);
            ht_addresses_put(&known->locations, addresses[index], locations[index]);
        }
    }
    ht_addresses_put(&known->stacks, key,
                     ht_add_call_stack(&trace->stacks, &trace->writer, locations, depth));
}

static const char *take_text(const char **texts, const char *end) {
    const char *text = *texts;
    *texts += *texts < end ? strlen(text) + 1 : 0;
    *texts = *texts < end ? *texts : end;
    return text;
}

void ht_recorded_script_stack(ht_recorded_stacks *known, ht_trace_builder *trace,
                              const uint64_t *values, const char *texts, const char *end) {
    uint32_t locations[HT_SCRIPT_DEPTH];
    const size_t depth = values[2];
    if (!depth || depth > HT_SCRIPT_DEPTH || ht_addresses_hold(&known->stacks, values[0])) {
        return;
    }
    uint32_t *module = &known->script_modules[values[1] != 0];
    if (!*module) {
        *module = ht_add_module(&trace->stacks, &trace->writer,
                                values[1] ? HT_LUA_MODULE : HT_SCRIPT_MODULE, "");
    }
    for (size_t index = 0; index < depth; index++) {
        const uint32_t line = (uint32_t)strtoul(take_text(&texts, end), NULL, 10);
        const char *function = take_text(&texts, end);
        locations[index] = ht_add_location(&trace->stacks, &trace->writer, *module, 0);
        ht_add_symbol(&trace->stacks, &trace->writer, locations[index], function,
                      take_text(&texts, end), line);
    }
    ht_addresses_put(&known->stacks, values[0],
                     ht_add_call_stack(&trace->stacks, &trace->writer, locations, depth));
}

uint32_t ht_recorded_stack_number(const ht_recorded_stacks *known, uint64_t key) {
    const uint32_t number = key ? ht_addresses_find(&known->stacks, key) : HT_NO_SLOT;
    return number == HT_NO_SLOT ? 0 : number;
}

void ht_recorded_stacks_free(ht_recorded_stacks *known) {
    for (size_t index = 0; index < known->module_count; index++) {
        close_file(&known->modules[index]);
        free(known->modules[index].build_id);
        free(known->modules[index].path);
    }
    free(known->modules);
    ht_addresses_free(&known->locations);
    ht_addresses_free(&known->stacks);
    *known = (ht_recorded_stacks){0};
}
