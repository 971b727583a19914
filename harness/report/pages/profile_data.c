#include "harness/report/pages/profile_data.h"

#include "harness/profile/sites/ledger.h"
#include "harness/profile/sites/timeline.h"
#include "harness/report/charts/profile_charts.h"
#include "harness/report/tables/site_tables.h"

#include <stdlib.h>

static ht_str96 show_colour(uint32_t colour) {
    return ht_str96_format("#%06x", colour);
}

static void add_count(json_t *list, uint64_t count) {
    json_array_append_new(list, json_integer((json_int_t)count));
}

static json_t *cells_json(const ht_life_cell *cells, size_t count) {
    json_t *list = json_array();
    for (size_t index = 0; index < count; index++) {
        json_array_append_new(list, json_pack("[I, I, I]", (json_int_t)cells[index].size_bucket,
                                              (json_int_t)cells[index].lifetime_bucket,
                                              (json_int_t)cells[index].count));
    }
    return list;
}

/* Keys are numbered from 0 as they first come. Returns whether this one is new. */
static bool number_key(json_t *numbers, const char *key, size_t *number) {
    const json_t *known = json_object_get(numbers, key);
    *number = known ? (size_t)json_integer_value(known) : json_object_size(numbers);
    if (!known) {
        json_object_set_new_nocheck(numbers, key, json_integer((json_int_t)*number));
    }
    return !known;
}

/* A program may have tens of thousands of sites, so each text is stored once. */
typedef struct {
    json_t *list;
    json_t *numbers;
} text_pool;

static size_t number_text(const text_pool *texts, const char *text) {
    size_t number = 0;
    if (number_key(texts->numbers, text, &number)) {
        json_array_append_new(texts->list, ht_json_from_text(text));
    }
    return number;
}

static json_t *source_json(const ht_profile_site *site) {
    json_t *lines = json_array();
    for (size_t line = 0; line < site->source.count; line++) {
        const uint64_t number = site->first_source_line + line;
        json_array_append_new(lines, json_pack("[I, o, b]", (json_int_t)number,
                                               ht_json_from_text(site->source.items[line]),
                                               number == site->place.line));
    }
    return lines;
}

static json_t *site_json(const ht_profile *profile, const ht_site_palette *palette, size_t index,
                         const text_pool *texts) {
    const ht_profile_site *site = &profile->sites[index];
    char *name = ht_place_name(&site->place);
    json_t *row = json_array();
    add_count(row, number_text(texts, name));
    add_count(row, number_text(texts, site->place.function));
    add_count(row, number_text(texts, site->place.module));
    add_count(row, number_text(texts, show_colour(ht_site_style(palette, index).colour).text));
    add_count(row, number_text(texts, ht_show_trend(profile, site).text));
    add_count(row, number_text(texts,
                               site->allocations + site->reallocs ? ht_show_sizes(site).text : ""));
    if (site->cell_count || site->source.count) {
        json_array_append_new(row, cells_json(site->cells, site->cell_count));
        json_array_append_new(row, source_json(site));
    }
    free(name);
    return row;
}

/* Stacks share their outer callers, so those are a tree. */
static void add_stacks(json_t *data, const ht_profile *profile, const text_pool *texts) {
    json_t *node_numbers = json_object();
    json_t *nodes = ht_json_array_at(data, "nodes");
    json_t *stacks = ht_json_array_at(data, "stacks");
    for (const ht_profile_stack *stack = profile->stacks;
         stack < profile->stacks + profile->stack_count; stack++) {
        const char **callers = ht_allocate(stack->depth + 1, sizeof *callers);
        const size_t count = profile->has_stacks ? ht_stack_callers(profile, stack, callers) : 0;
        size_t parent = 0;
        for (size_t at = 0, node = 0; at < count; at++, parent = node + 1) {
            const size_t name = number_text(texts, callers[at]);
            if (number_key(node_numbers, ht_str96_format("%zu %zu", parent, name).text, &node)) {
                add_count(nodes, parent);
                add_count(nodes, name);
            }
        }
        json_array_append_new(
            stacks, json_pack("[I, I, I, I, I]", (json_int_t)parent, (json_int_t)stack->site,
                              (json_int_t)stack->allocations, (json_int_t)stack->bytes,
                              (json_int_t)stack->bytes_at_peak));
        free((void *)callers);
    }
    json_decref(node_numbers);
}

static void add_ledger(json_t *data, const ht_profile *profile) {
    json_t *parts = ht_json_array_at(data, "ledgerParts");
    json_t *readings = ht_json_array_at(data, "ledger");
    for (size_t part = 0; part < HT_LEDGER_PART_COUNT; part++) {
        json_array_append_new(parts, json_pack("[s, s]", ht_ledger_parts[part].name,
                                               show_colour(ht_ledger_parts[part].colour).text));
    }
    for (size_t index = 0; index < profile->ledger_count; index++) {
        json_t *reading = json_array();
        add_count(reading, profile->ledger[index].tick);
        add_count(reading, profile->ledger[index].parts.rss_bytes);
        for (size_t part = 0; part < HT_LEDGER_PART_COUNT; part++) {
            add_count(reading, (uint64_t)ht_ledger_part_bytes(&profile->ledger[index].parts, part));
        }
        json_array_append_new(readings, reading);
    }
}

static json_t *base64_json(const unsigned char *bytes, size_t count) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const size_t length = (8 * count + 5) / 6;
    char *text = ht_allocate(length + 1, 1);
    for (size_t digit = 0; digit < length; digit++) {
        const size_t at = 6 * digit / 8;
        const unsigned pair = (unsigned)bytes[at] << 8 | (at + 1 < count ? bytes[at + 1] : 0U);
        text[digit] = digits[pair >> (10 - 6 * digit % 8) & 63];
    }
    json_t *json = json_string(text);
    free(text);
    return json;
}

json_t *ht_profile_page_data(const ht_profile *profile) {
    const ht_site_palette palette = ht_site_palette_make(profile);
    json_t *data =
        json_pack("{s:s, s:[I, I], s:I, s:I, s:I, s:o, s:o, s:s}", "word", ht_tick_word(profile),
                  "play", (json_int_t)profile->first_play, (json_int_t)profile->last_play,
                  "peakTick", (json_int_t)profile->peak_tick, "slowestTick",
                  (json_int_t)(profile->has_frames ? ht_greatest_tick(profile, ht_tick_work) : 0),
                  "busiestTick", (json_int_t)ht_greatest_tick(profile, ht_tick_calls), "cells",
                  cells_json(profile->cells, profile->cell_count), "activity",
                  base64_json(profile->activity, profile->activity_bytes), "lifetimeUnit",
                  profile->has_frames ? "frames" : "operations");
    for (uint64_t bucket = 0; bucket <= HT_NEVER_FREED; bucket++) {
        json_array_append_new(ht_json_array_at(data, "lifetimes"),
                              json_string(ht_lifetime_name(profile, bucket).text));
    }
    const text_pool texts = {ht_json_array_at(data, "texts"), json_object()};
    json_t *sites = ht_json_array_at(data, "sites");
    for (size_t index = 0; index < profile->site_count; index++) {
        json_array_append_new(sites, site_json(profile, &palette, index, &texts));
    }
    add_stacks(data, profile, &texts);
    json_decref(texts.numbers);
    add_ledger(data, profile);
    return data;
}
