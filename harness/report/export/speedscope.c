/* speedscope's own format, with a sampled profile for each figure. */
#include "base/formats/json.h"
#include "harness/report/export/exporter.h"
#include "harness/report/export/stack_values.h"

#include <stdlib.h>

static json_t *describe_frames(const ht_profile *profile) {
    json_t *frames = json_array();
    for (size_t index = 0; index < profile->place_count; index++) {
        const ht_place *place = &profile->places[index];
        json_t *frame = json_object();
        char *name = ht_place_name(place);
        ht_json_set_text(frame, "name", name);
        free(name);
        if (*place->file) {
            ht_json_set_text(frame, "file", place->file);
        }
        if (place->line) {
            ht_json_set_number(frame, "line", (double)place->line);
        }
        json_array_append_new(frames, frame);
    }
    return frames;
}

static json_t *describe_profile(const ht_profile *profile, const ht_stack_value *value) {
    json_t *samples = json_array();
    json_t *weights = json_array();
    double total = 0;
    for (size_t index = 0; index < profile->stack_count; index++) {
        const ht_profile_stack *stack = &profile->stacks[index];
        const double weight = (double)ht_stack_value_of(stack, value);
        if (weight > 0) {
            json_t *sample = json_array();
            for (size_t at = stack->depth; at--;) {
                json_array_append_new(sample, json_integer((json_int_t)stack->places[at]));
            }
            json_array_append_new(samples, sample);
            json_array_append_new(weights, ht_json_from_number(weight));
            total += weight;
        }
    }
    return json_pack("{ss ss ss si so so so}", "type", "sampled", "name", value->title, "unit",
                     value->is_bytes ? "bytes" : "none", "startValue", 0, "endValue",
                     ht_json_from_number(total), "samples", samples, "weights", weights);
}

void ht_write_speedscope(const ht_profile *profile, FILE *stream) {
    json_t *file =
        json_pack("{ss ss s{so}}", "$schema", "https://www.speedscope.app/file-format-schema.json",
                  "exporter", "heaptick", "shared", "frames", describe_frames(profile));
    if (*profile->program) {
        ht_json_set_text(file, "name", profile->program);
    }
    for (size_t index = 0; index < HT_STACK_VALUE_COUNT; index++) {
        json_array_append_new(ht_json_array_at(file, "profiles"),
                              describe_profile(profile, &ht_stack_values[index]));
    }
    json_dumpf(file, stream, JSON_COMPACT);
    fputc('\n', stream);
    json_decref(file);
}
