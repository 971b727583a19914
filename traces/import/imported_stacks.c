#include "traces/import/imported_stacks.h"

#include "traces/sites/symbols.h"

#include <stdlib.h>
#include <sys/stat.h>

uint32_t ht_number_find(const json_t *table, const char *key) {
    return (uint32_t)json_integer_value(json_object_get(table, key));
}

uint32_t ht_number_keep(json_t **table, const char *key, uint32_t number) {
    *table = *table ? *table : json_object();
    json_object_set_new_nocheck(*table, key, json_integer(number));
    return number;
}

uint32_t ht_import_module(ht_trace_builder *trace, json_t **table, const char *path) {
    const uint32_t known = ht_number_find(*table, path);
    return known || !*path
               ? known
               : ht_number_keep(table, path,
                                ht_add_module(&trace->stacks, &trace->writer, path, ""));
}

uint32_t ht_import_named_site(ht_trace_builder *trace, json_t **table, const char *name) {
    if (!name || !*name) {
        return 0;
    }
    const uint32_t known = ht_number_find(*table, name);
    if (known) {
        return known;
    }
    const uint32_t location = ht_add_location(&trace->stacks, &trace->writer, 0, 0);
    ht_add_symbol(&trace->stacks, &trace->writer, location, name, "", 0);
    return ht_number_keep(table, name,
                          ht_add_call_stack(&trace->stacks, &trace->writer, &location, 1));
}

void ht_import_symbols(ht_trace_builder *trace, const ht_input_file *source) {
    if (!trace->wants_symbols) {
        return;
    }
    for (size_t number = 1; number <= trace->stacks.module_count; number++) {
        ht_module *module = &trace->stacks.modules[number];
        struct stat status;
        if (stat(module->path, &status) == 0 && status.st_mtime > source->modified_at) {
            free(module->build_id);
            module->build_id = ht_duplicate("0"); /* which no file has */
        }
    }
    ht_resolve_symbols(&trace->stacks, &trace->writer);
}
