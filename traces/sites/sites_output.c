#include "traces/sites/sites_output.h"

#include "base/formats/json.h"
#include "base/formats/text_table.h"
#include "base/quantity.h"
#include "traces/sites/place.h"

#include <math.h>
#include <stdlib.h>

enum { SHOWN_SITES = 10, LONGEST_SHOWN_NAME = 80 };

static double same_tick_frees(const ht_site *site, const ht_trace_summary *summary) {
    const ht_trace_measure measure = ht_trace_measure_of(summary);
    return measure == HT_BY_OPERATION ? NAN : (double)site->same_tick_frees[measure];
}

static void add_place(ht_text_table *table, const ht_stack_frame *frame) {
    ht_place place = ht_place_of(frame);
    size_t length = strnlen(place.function, LONGEST_SHOWN_NAME);
    while (((unsigned char)place.function[length] & 0xC0) == 0x80) {
        length--;
    }
    if (place.function[length]) {
        place.function[length] = '\0';
        ht_append(&place.function, "...");
    }
    char *name = ht_place_name(&place);
    ht_text_table_add(table, "%s", name);
    free(name);
    ht_place_free(&place);
}

void ht_sites_print(const ht_sites *sites, const ht_trace_summary *summary, FILE *stream) {
    const uint64_t broken_count = ht_count_broken_calls(sites->map.stacks);
    if (broken_count) {
        fprintf(stream, "\n%s calls " HT_BROKEN_STACKS ".\n",
                ht_show_count((double)broken_count).text);
    }
    if (!sites->count) {
        return;
    }
    ht_text_table table = ht_text_table_make(
        "rrrrrl", "allocations|reallocs|bytes|freed in their tick|live at end|site");
    uint64_t unplaced = summary->allocations;
    for (size_t index = 0; index < sites->count; index++) {
        const ht_site *site = &sites->items[index];
        unplaced -= site->allocations;
        if (index < SHOWN_SITES) {
            ht_text_table_add(&table, "%s", ht_show_count((double)site->allocations).text);
            ht_text_table_add(&table, "%s", ht_show_count((double)site->reallocs).text);
            ht_text_table_add(&table, "%s", ht_show_bytes((double)site->bytes).text);
            ht_text_table_add(&table, "%s", ht_show_count(same_tick_frees(site, summary)).text);
            ht_text_table_add(&table, "%s", ht_show_bytes((double)site->live_bytes).text);
            add_place(&table, &site->frame);
        }
    }
    fputc('\n', stream);
    ht_text_table_flush(&table, stream);
    if (sites->count > SHOWN_SITES) {
        fprintf(stream, "--json lists all %s sites, with their stacks.\n",
                ht_show_count((double)sites->count).text);
    }
    if (unplaced) {
        fprintf(stream, "Allocations with no known site: %s.\n",
                ht_show_count((double)unplaced).text);
    }
}

static json_t *describe_frame(const ht_stack_frame *frame) {
    json_t *json = json_object();
    ht_json_set_text(json, "function", frame->function);
    ht_json_set_text(json, "file", *frame->file ? frame->file : NULL);
    ht_json_set_number(json, "line", frame->line ? (double)frame->line : NAN);
    ht_json_set_text(json, "module", *frame->module ? frame->module : NULL);
    ht_json_set_number(json, "offset", frame->offset ? (double)frame->offset : NAN);
    return json;
}

static json_t *describe_stack(const ht_call_stacks *stacks, const ht_call_stack *stack) {
    json_t *frames = json_array();
    for (size_t depth = 0; depth < stack->depth; depth++) {
        const uint32_t location = stack->locations[depth];
        for (size_t index = 0; index < ht_stack_frame_count(&stacks->locations[location]);
             index++) {
            const ht_stack_frame frame = ht_stack_frame_at(stacks, location, index);
            json_array_append_new(frames, describe_frame(&frame));
            free(frame.function);
        }
    }
    return frames;
}

json_t *ht_sites_describe(const ht_sites *sites, const ht_trace_summary *summary) {
    const ht_call_stacks *stacks = sites->map.stacks;
    json_t *list = json_array();
    for (const ht_site *site = sites->items; site < sites->items + sites->count; site++) {
        json_t *json = describe_frame(&site->frame);
        ht_json_set_number(json, "allocations", (double)site->allocations);
        ht_json_set_number(json, "reallocs", (double)site->reallocs);
        ht_json_set_number(json, "mappings", (double)site->mappings);
        ht_json_set_number(json, "bytes", (double)site->bytes);
        ht_json_set_number(json, "same_tick_frees", same_tick_frees(site, summary));
        ht_json_set_number(json, "live_bytes_at_end", (double)site->live_bytes);
        json_object_set_new(json, "stack",
                            describe_stack(stacks, &stacks->stacks[site->busiest_stack]));
        json_array_append_new(list, json);
    }
    json_t *wrappers = json_array();
    for (size_t index = 0; index < sites->inferred_wrappers.count; index++) {
        json_array_append_new(wrappers, ht_json_from_text(sites->inferred_wrappers.items[index]));
    }
    return json_pack("{s:o, s:o}", "inferred_wrappers", wrappers, "sites", list);
}
